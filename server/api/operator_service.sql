-- name: list_replicas
SELECT id, version, seen_at, seen_at > now() - interval '10 seconds' AS running FROM replicas
ORDER BY seen_at DESC LIMIT 1000

-- name: find_among_users
-- Ids are indexed by user, so it asks once for each user who has had an event.
SELECT user_id, $payment AS payment_id
FROM (SELECT user_id FROM feed_heads UNION SELECT user_id FROM pending_events) AS users JOIN $table t USING (user_id)
WHERE t.id = @id LIMIT 1

-- name: find_in_small_table
SELECT user_id, $payment AS payment_id FROM $table WHERE id = @id AND user_id <> '' LIMIT 1
