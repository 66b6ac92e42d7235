SELECT position, r.id
FROM @wanted JOIN refunds r ON r.user_id = wanted.user_id AND r.reference = wanted.id
WHERE status <> 'FAILED'
      /*citus AND r.user_id = ANY (@wanted.user_id) */
