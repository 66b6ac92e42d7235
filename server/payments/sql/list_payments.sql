-- Merges the newest of each status, so that one index serves lists with and without a status.
SELECT $payment
FROM unnest(enum_range(NULL::payment_status)) AS statuses (name),
LATERAL (
  SELECT * FROM payments
  WHERE user_id = $1::text AND status = name AND created_at >= $3::timestamptz
    AND (created_at, id) < ($4::timestamptz, $5::text)
  ORDER BY created_at DESC, id DESC LIMIT $6::bigint
) AS p
WHERE $2::text IN ('', name::text)
ORDER BY created_at DESC, id DESC LIMIT $6::bigint
