-- The second test of the expiry is what leaves a key alone that was renewed meanwhile.
WITH expired AS MATERIALIZED (
  SELECT user_id, key_hash FROM idempotency_keys WHERE expires_at <= now()
  ORDER BY expires_at LIMIT @count
),
oldest AS MATERIALIZED (SELECT min(expires_at) AS time FROM idempotency_keys),
deleted AS (
  DELETE FROM idempotency_keys k USING expired e
  WHERE k.user_id = e.user_id AND k.key_hash = e.key_hash AND k.expires_at <= now()
  RETURNING 1
)
SELECT count(*), now(), least(now(), (SELECT time FROM oldest)) AS oldest FROM deleted
