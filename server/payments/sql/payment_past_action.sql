SELECT position FROM @waits
EXCEPT
SELECT position
FROM @waits JOIN payments p ON p.user_id = waits.user_id AND p.id = waits.subject
WHERE status IN ('PROCESSING', 'REQUIRES_ACTION')
      /*citus AND p.user_id = ANY (@waits.user_id) */
