SELECT sequence, type, created_at, resource FROM events
WHERE user_id = $1::text AND sequence > $2::bigint
ORDER BY sequence LIMIT $3::bigint
