SELECT id, user_id, created_at, revoked_at IS NOT NULL AS revoked FROM api_keys
WHERE @user_id IN ('', user_id) ORDER BY created_at
