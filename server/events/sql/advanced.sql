SELECT position, NULL AS user_with_pending_events
FROM @waits JOIN feed_heads h USING (user_id)
WHERE last_sequence <> subject::bigint /*citus AND h.user_id = ANY (@waits.user_id) */
UNION ALL
SELECT DISTINCT NULL::bigint, user_id FROM pending_events WHERE user_id = ANY (@waits.user_id)
