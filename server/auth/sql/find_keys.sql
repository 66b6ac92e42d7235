SELECT secret_hash, user_id FROM api_keys WHERE secret_hash = ANY ($1::bytea[]) AND revoked_at IS NULL
