DELETE FROM webhook_endpoints WHERE user_id = @user_id AND id = @id
