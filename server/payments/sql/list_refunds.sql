SELECT $refund FROM refunds r
WHERE user_id = $1::text AND payment_id = $2::text
  AND (created_at, id) < ($3::timestamptz, $4::text)
ORDER BY created_at DESC, id DESC LIMIT $5::bigint
