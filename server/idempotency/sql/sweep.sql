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
