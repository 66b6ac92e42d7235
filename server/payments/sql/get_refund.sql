SELECT $refund FROM refunds r WHERE user_id = $1::text AND id = $2::text
