SELECT secret_hash, user_id FROM @wanted JOIN api_keys USING (secret_hash) WHERE revoked_at IS NULL
