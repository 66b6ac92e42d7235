UPDATE operations SET due_at = now()
WHERE user_id = $1::text AND resource_id = $2::text AND lease = $3::bigint
