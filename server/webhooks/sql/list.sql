SELECT * FROM webhook_endpoints WHERE user_id = @user_id ORDER BY created_at DESC, id DESC
