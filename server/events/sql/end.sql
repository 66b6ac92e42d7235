SELECT coalesce((SELECT last_sequence FROM feed_heads WHERE user_id = @user_id), 0)
       + (SELECT count(*) FROM pending_events WHERE user_id = @user_id) AS last
