-- name: users_to_prune
SELECT user_id,
       coalesce((SELECT created_at FROM events e WHERE e.user_id = h.user_id ORDER BY sequence LIMIT 1)
                < now() - @retention, false) AS has_old_event
FROM feed_heads h WHERE user_id > @after ORDER BY user_id LIMIT @count

-- name: prunable
-- The longest start of the feed that is all old, and that no active endpoint has yet to be sent.
WITH oldest AS (
  SELECT sequence, created_at FROM events WHERE user_id = @user_id ORDER BY sequence LIMIT @count
)
SELECT min(sequence) AS first,
       least(max(sequence), min(sequence) FILTER (WHERE created_at >= now() - @retention) - 1,
             (SELECT min(delivered_sequence) FROM webhook_endpoints WHERE user_id = @user_id AND NOT paused))
         AS last
FROM oldest

-- name: prune
DELETE FROM events WHERE user_id = @user_id AND sequence BETWEEN @first AND @last
