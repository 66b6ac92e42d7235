SELECT item, quantity, created_at FROM orders WHERE user_id = $1::text AND id = $2::text
