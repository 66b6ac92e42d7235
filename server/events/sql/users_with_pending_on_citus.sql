SELECT DISTINCT user_id FROM pending_events WHERE user_id > @after ORDER BY user_id LIMIT @count
