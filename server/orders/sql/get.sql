SELECT item, quantity, created_at FROM orders WHERE user_id = @user_id AND id = @id
