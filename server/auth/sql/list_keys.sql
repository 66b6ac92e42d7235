SELECT id, user_id, label, scopes, created_at, last_used_at, revoked_at IS NOT NULL AS revoked
FROM api_keys WHERE @user_id IN ('', user_id) ORDER BY created_at
