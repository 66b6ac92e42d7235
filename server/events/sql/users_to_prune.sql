SELECT user_id,
       coalesce((SELECT created_at FROM events e WHERE e.user_id = h.user_id ORDER BY sequence LIMIT 1)
                < now() - @retention, false) AS has_old_event
FROM feed_heads h WHERE user_id > @after ORDER BY user_id LIMIT @count
