SELECT coalesce((SELECT last_sequence FROM feed_heads WHERE user_id = @user_id), 0) AS last,
       (SELECT min(sequence) FROM events WHERE user_id = @user_id) AS first,
       (SELECT max(serial) FROM pending_events WHERE user_id = @user_id) AS pending_through
