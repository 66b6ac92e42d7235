WITH claims AS (
  SELECT * FROM unnest($1::text[], $2::bytea[], $3::boolean[], $4::text[], $5::bytea[])
    AS c (user_id, key_hash, refused, resource_id, answer)
),
dropped AS (
  DELETE FROM idempotency_keys k USING claims c
  WHERE c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
)
UPDATE idempotency_keys k SET resource_id = c.resource_id, answer = c.answer
FROM claims c
WHERE NOT c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
