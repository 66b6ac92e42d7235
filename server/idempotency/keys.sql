-- name: look_up
WITH {{idempotency/horizon}}
SELECT horizon.time AS horizon, k.user_id IS NOT NULL AS is_live, k.resource_id, k.request, k.answer,
       k.erased_fields, k.created_at, k.expires_at
FROM horizon
LEFT JOIN idempotency_keys k
  ON k.user_id = @user_id AND k.key_hash = @key_hash AND k.expires_at > now()

-- name: record_lifetime
INSERT INTO key_lifetimes AS l (ttl, used_until) VALUES (@ttl, now() + @in_use_for)
ON CONFLICT (ttl) DO UPDATE SET used_until = greatest(l.used_until, excluded.used_until)

-- name: sweep
-- Rows are locked before they are deleted, so a key that was renewed meanwhile is left alone.
WITH expired AS (
  SELECT ctid FROM idempotency_keys WHERE expires_at <= now()
  ORDER BY expires_at LIMIT @count FOR UPDATE SKIP LOCKED
),
deleted AS (
  DELETE FROM idempotency_keys WHERE ctid = ANY (ARRAY(SELECT ctid FROM expired)) RETURNING 1
)
SELECT count(*), now(), least(now(), (SELECT min(expires_at) FROM idempotency_keys)) AS oldest
FROM deleted

-- name: sweep_on_citus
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
