-- name: count_of_other_keys
SELECT count(*) FROM webhook_endpoints WHERE signing_key_id <> ALL (@keys.id)

-- name: delete
DELETE FROM webhook_endpoints WHERE user_id = @user_id AND id = @id

-- name: find_due
-- Endpoints that work go ahead of those that fail, and each kind takes turns.
SELECT e.* FROM webhook_endpoints e
LEFT JOIN feed_heads h USING (user_id)
WHERE NOT paused AND due_at <= now() AND signing_key_id = ANY (@keys.id)
  AND (h.last_sequence > delivered_sequence
       OR (SELECT true FROM pending_events p WHERE p.user_id = e.user_id LIMIT 1))
ORDER BY failures > 0, due_at
LIMIT @count

-- name: lag
SELECT now(), least(now(), min(v.created_at)) AS oldest
FROM webhook_endpoints e
JOIN events v ON v.user_id = e.user_id AND v.sequence = e.delivered_sequence + 1
WHERE NOT e.paused

-- name: list
SELECT * FROM webhook_endpoints WHERE user_id = @user_id ORDER BY created_at DESC, id DESC

-- name: lock
SELECT * FROM webhook_endpoints WHERE user_id = @user_id AND id = @id FOR UPDATE

-- name: record
-- Takes, renews and ends leases. Materialized, because Citus allows no arithmetic on a time inside
-- an UPDATE.
WITH r AS MATERIALIZED (SELECT *, now() + due_in AS due_at FROM @reports)
UPDATE webhook_endpoints e
SET lease = r.next_lease, due_at = r.due_at, delivered_sequence = r.delivered_sequence,
    failures = r.failures, failing_since = r.failing_since, last_error = r.last_error,
    paused = r.paused
FROM r
WHERE e.user_id = r.user_id AND e.id = r.id AND e.lease = r.lease
      /*citus AND e.user_id = ANY (@reports.user_id) */
RETURNING r.position

-- name: remember_key
INSERT INTO signing_key AS k (fingerprint, inherited) VALUES (@fingerprint, @inherited)
ON CONFLICT (is_the_row) DO UPDATE
SET fingerprint = CASE WHEN @replaces THEN excluded.fingerprint ELSE k.fingerprint END,
    inherited = CASE WHEN @replaces_inherited THEN excluded.fingerprint ELSE k.inherited END
RETURNING inherited

-- name: save
-- Ends any lease and any backoff, so that the change is heeded at once.
INSERT INTO webhook_endpoints AS e
  (created_at, previous_secret_expires_at, due_at, failures, delivered_sequence, lease,
   secret_version, slot, paused, user_id, id, url, event_types, last_error, actor, signing_key_id,
   previous_signing_key_id)
VALUES (@created_at, nullif(@previous_secret_expires_at, 'epoch'), now(), 0, @delivered_sequence, 0,
        @secret_version, @slot, @paused, @user_id, @id, @url, @event_types, @last_error, @actor,
        @signing_key_id, @previous_signing_key_id)
ON CONFLICT (user_id, id) DO UPDATE
SET previous_secret_expires_at = excluded.previous_secret_expires_at, due_at = excluded.due_at,
    failures = 0, failing_since = NULL, delivered_sequence = excluded.delivered_sequence,
    lease = e.lease + 1, secret_version = excluded.secret_version, paused = excluded.paused,
    last_error = excluded.last_error, signing_key_id = excluded.signing_key_id,
    previous_signing_key_id = excluded.previous_signing_key_id
