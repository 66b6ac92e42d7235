calls AS (
  SELECT *
  FROM unnest($3::text[], $4::bytea[], $5::timestamptz[], $6::text[], $7::bytea[], $8::bytea[])
    WITH ORDINALITY AS c (user_id, key_hash, first_sent, resource_id, request, answer, position)
  WHERE key_hash <> ''
),
-- Inserts new keys, takes over expired ones and locks live ones, in one order on every replica.
-- That lock makes a replay's commit wait for a synchronous standby, so that it never confirms
-- what a failover could lose.
claimed AS (
  INSERT INTO idempotency_keys AS k
    (created_at, expires_at, user_id, key_hash, resource_id, request, answer)
  SELECT now(), now() + $1::interval, user_id, key_hash, resource_id, request, answer
  FROM calls
  WHERE $2::boolean OR first_sent > (SELECT time FROM horizon)
  ORDER BY user_id COLLATE "C", key_hash
  ON CONFLICT (user_id, key_hash) DO UPDATE
  SET created_at = excluded.created_at, expires_at = excluded.expires_at,
      resource_id = excluded.resource_id, request = excluded.request, answer = excluded.answer
  WHERE k.expires_at <= excluded.created_at
  RETURNING user_id, key_hash
),
-- NOT IN is always planned as a hash lookup, whereas a join may become a quadratic loop.
lost AS MATERIALIZED (
  SELECT position, user_id, key_hash FROM calls
  WHERE (user_id, key_hash) NOT IN (SELECT user_id, key_hash FROM claimed)
)
