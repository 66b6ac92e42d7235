UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
WHERE id = $1::text OR secret_hash = $2::bytea OR user_id = $3::text
RETURNING 1
