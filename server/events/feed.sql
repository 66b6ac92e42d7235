-- name: advanced
SELECT position, NULL AS user_with_pending_events
FROM @waits JOIN feed_heads h USING (user_id)
WHERE last_sequence <> subject::bigint /*citus AND h.user_id = ANY (@waits.user_id) */
UNION ALL
SELECT DISTINCT NULL::bigint, user_id FROM pending_events WHERE user_id = ANY (@waits.user_id)

-- name: end
SELECT coalesce((SELECT last_sequence FROM feed_heads WHERE user_id = @user_id), 0)
       + (SELECT count(*) FROM pending_events WHERE user_id = @user_id) AS last

-- name: first_after
SELECT min(sequence) AS first FROM events WHERE user_id = @user_id AND sequence > @after

-- name: has_payment
SELECT EXISTS (SELECT 1 FROM payments WHERE user_id = @user_id AND id = @payment_id)

-- name: head
SELECT coalesce((SELECT last_sequence FROM feed_heads WHERE user_id = @user_id), 0) AS last,
       (SELECT min(sequence) FROM events WHERE user_id = @user_id) AS first,
       (SELECT max(serial) FROM pending_events WHERE user_id = @user_id) AS pending_through

-- name: history
SELECT sequence, type, created_at, resource, related_payment, actor FROM events
WHERE user_id = @user_id AND payment_id = @payment_id AND sequence > @after
ORDER BY sequence LIMIT @count

-- name: hold_feed
SELECT 1 FROM feed_heads WHERE user_id = @user_id FOR UPDATE

-- name: read
-- The page ends with the event that fills its bytes.
SELECT sequence, type, created_at, resource, related_payment, actor
FROM (
  SELECT *, sum(length(resource) + coalesce(length(related_payment), 0))
              OVER (ORDER BY sequence ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
  FROM events
  WHERE user_id = @user_id AND sequence > @after AND sequence <= @after + @count
) AS page
WHERE coalesce(bytes_before, 0) < @bytes
ORDER BY sequence
