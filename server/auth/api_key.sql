-- name: create_key
INSERT INTO api_keys (id, user_id, secret_hash, label, scopes)
VALUES (@id, @user_id, @secret_hash, @label, @scopes)
RETURNING id

-- name: find_keys
SELECT secret_hash, user_id, id, scopes, label,
       coalesce(last_used_at > now() - interval '1 minute', false) AS use_is_noted
FROM @wanted JOIN api_keys USING (secret_hash)
WHERE revoked_at IS NULL

-- name: list_keys
SELECT id, user_id, label, scopes, created_at, last_used_at, revoked_at IS NOT NULL AS revoked
FROM api_keys WHERE @user_id IN ('', user_id) ORDER BY created_at

-- name: note_uses
UPDATE api_keys SET last_used_at = now()
WHERE id IN (SELECT id FROM api_keys WHERE id = ANY (@used.id) FOR UPDATE SKIP LOCKED)

-- name: revoke_keys
UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
WHERE id = @id OR secret_hash = @secret_hash OR user_id = @user_id
RETURNING id, user_id, revoked_at = now() AS is_new
