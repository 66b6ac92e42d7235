WITH c AS (SELECT * FROM @claims),
dropped AS (
  DELETE FROM idempotency_keys k USING c
  WHERE c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
        /*citus AND k.user_id = ANY (@claims.user_id) */
)
UPDATE idempotency_keys k SET resource_id = c.resource_id, request = c.request, answer = c.answer
FROM c
WHERE NOT c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
      /*citus AND k.user_id = ANY (@claims.user_id) */
