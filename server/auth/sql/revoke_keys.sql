UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
WHERE id = @id OR secret_hash = @secret_hash OR user_id = @user_id
RETURNING id, user_id
