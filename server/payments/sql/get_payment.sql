SELECT $payment FROM payments p WHERE user_id = $1::text AND id = $2::text
