SELECT position, p.id
FROM @wanted JOIN payments p ON p.user_id = wanted.user_id AND p.reference = wanted.id
WHERE status NOT IN ('FAILED', 'CANCELED')
      /*citus AND p.user_id = ANY (@wanted.user_id) */
