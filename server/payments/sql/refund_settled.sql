SELECT position FROM @waits
EXCEPT
SELECT position
FROM @waits JOIN refunds r ON r.user_id = waits.user_id AND r.id = waits.subject
WHERE status = 'PROCESSING'
      /*citus AND r.user_id = ANY (@waits.user_id) */
