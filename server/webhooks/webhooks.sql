-- name: count_of_other_keys
SELECT count(*) FROM webhook_endpoints WHERE signing_key_id <> ALL (@keys.id)

-- name: delete
DELETE FROM webhook_endpoints WHERE user_id = @user_id AND id = @id

-- name: find_behind
-- A user's first endpoint goes ahead of their others, and those that fail go last.
SELECT * FROM (
  SELECT e.user_id, e.id, signing_key_id, h.last_sequence > delivered_sequence AS has_numbered,
         coalesce((SELECT true FROM pending_events p WHERE p.user_id = e.user_id LIMIT 1), false) AS has_pending,
         j.subject IS NOT NULL AS has_job,
         CASE WHEN failures > 0 THEN 2 WHEN slot = min(slot) OVER (PARTITION BY e.user_id) THEN 0 ELSE 1 END AS priority
  FROM webhook_endpoints e
  LEFT JOIN feed_heads h ON h.user_id = e.user_id
  LEFT JOIN jobs j ON j.user_id = e.user_id AND j.kind = 'delivery' AND j.subject = e.id
  WHERE NOT paused AND signing_key_id = ANY (@keys.id)) AS endpoints
WHERE has_pending OR has_numbered AND NOT has_job
ORDER BY has_job LIMIT 4096

-- name: is_held
e.user_id = held.user_id AND e.id = held.id AND NOT e.paused /*citus AND e.user_id = ANY (@held.user_id) */

-- name: load_endpoints
SELECT position, e.* FROM @held JOIN webhook_endpoints e ON {{webhooks/is_held}}

-- name: check_endpoints
SELECT position, version, coalesce(h.last_sequence, 0) AS last_sequence
FROM webhook_endpoints e LEFT JOIN feed_heads h ON h.user_id = e.user_id JOIN @held ON {{webhooks/is_held}}

-- name: save_progress
UPDATE webhook_endpoints e
SET delivered_sequence = held.delivered_sequence, failures = held.failures,
    failing_since = held.failing_since, last_error = held.last_error, paused = held.paused
FROM @held
WHERE {{webhooks/is_held}} AND e.version = held.version
  AND (e.delivered_sequence, e.failures, e.last_error, e.paused)
      <> (held.delivered_sequence, held.failures, held.last_error, held.paused)
RETURNING e.user_id, e.id, e.paused, e.last_error

-- name: end_delivery
DELETE FROM jobs WHERE user_id = @user_id AND kind = 'delivery' AND subject = @id

-- name: lag
SELECT now(), least(now(), min(v.created_at)) AS oldest
FROM webhook_endpoints e
JOIN events v ON v.user_id = e.user_id AND v.sequence = e.delivered_sequence + 1
WHERE NOT e.paused

-- name: list
SELECT * FROM webhook_endpoints WHERE user_id = @user_id ORDER BY created_at DESC, id DESC

-- name: lock
SELECT * FROM webhook_endpoints WHERE user_id = @user_id AND id = @id FOR UPDATE

-- name: remember_key
INSERT INTO signing_key AS k (fingerprint, inherited) VALUES (@fingerprint, @inherited)
ON CONFLICT (is_the_row) DO UPDATE
SET fingerprint = CASE WHEN @replaces THEN excluded.fingerprint ELSE k.fingerprint END,
    inherited = CASE WHEN @replaces_inherited THEN excluded.fingerprint ELSE k.inherited END
RETURNING inherited

-- name: save
INSERT INTO webhook_endpoints AS e
  (created_at, previous_secret_expires_at, failures, delivered_sequence, version,
   secret_version, slot, paused, user_id, id, url, event_types, last_error, actor, signing_key_id,
   previous_signing_key_id)
VALUES (@created_at, nullif(@previous_secret_expires_at, 'epoch'), 0, @delivered_sequence, 0,
        @secret_version, @slot, @paused, @user_id, @id, @url, @event_types, @last_error, @actor,
        @signing_key_id, @previous_signing_key_id)
ON CONFLICT (user_id, id) DO UPDATE
SET previous_secret_expires_at = excluded.previous_secret_expires_at,
    failures = 0, failing_since = NULL, delivered_sequence = excluded.delivered_sequence,
    version = e.version + 1, secret_version = excluded.secret_version, paused = excluded.paused,
    last_error = excluded.last_error, signing_key_id = excluded.signing_key_id,
    previous_signing_key_id = excluded.previous_signing_key_id
