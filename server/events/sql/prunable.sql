-- The longest start of the feed that is all old, and that no active endpoint has yet to be sent.
WITH oldest AS (
  SELECT sequence, created_at FROM events WHERE user_id = @user_id ORDER BY sequence LIMIT @count
)
SELECT min(sequence) AS first,
       least(max(sequence), min(sequence) FILTER (WHERE created_at >= now() - @retention) - 1,
             (SELECT min(delivered_sequence) FROM webhook_endpoints WHERE user_id = @user_id AND NOT paused))
         AS last
FROM oldest
