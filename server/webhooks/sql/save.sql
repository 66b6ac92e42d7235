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
