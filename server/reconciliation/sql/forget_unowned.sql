DELETE FROM settlements WHERE user_id = '' AND payment_id = '' AND id = ANY (@lines.id) RETURNING id
