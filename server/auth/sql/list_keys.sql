SELECT id, user_id, created_at, revoked_at IS NOT NULL FROM api_keys
WHERE $1::text IN ('', user_id) ORDER BY created_at
