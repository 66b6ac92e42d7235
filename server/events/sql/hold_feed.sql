SELECT 1 FROM feed_heads WHERE user_id = @user_id FOR UPDATE
