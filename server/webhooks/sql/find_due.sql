-- Endpoints that work go ahead of those that fail, and each kind takes turns.
SELECT e.* FROM webhook_endpoints e
LEFT JOIN feed_heads h USING (user_id)
WHERE NOT paused AND due_at <= now() AND signing_key_id = ANY (@keys.id)
  AND (h.last_sequence > delivered_sequence
       OR (SELECT true FROM pending_events p WHERE p.user_id = e.user_id LIMIT 1))
ORDER BY failures > 0, due_at
LIMIT @count
