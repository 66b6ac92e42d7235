UPDATE operations SET due_at = now()
WHERE user_id = @user_id AND resource_id = @resource_id AND lease = @lease
