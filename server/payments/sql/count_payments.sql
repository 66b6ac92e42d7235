SELECT count(*) FROM payments
WHERE user_id = $1::text AND $2::text IN ('', status::text)
  AND created_at >= $3::timestamptz AND created_at < $4::timestamptz
