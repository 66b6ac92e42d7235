SELECT secret_hash, user_id, id, scopes,
       coalesce(last_used_at > now() - interval '1 minute', false) AS use_is_noted
FROM @wanted JOIN api_keys USING (secret_hash)
WHERE revoked_at IS NULL
