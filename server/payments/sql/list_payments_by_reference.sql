SELECT $payment FROM payments p
WHERE user_id = $1::text AND reference = $7::text AND $2::text IN ('', status::text)
  AND created_at >= $3::timestamptz AND (created_at, id) < ($4::timestamptz, $5::text)
ORDER BY created_at DESC, id DESC LIMIT $6::bigint
