-- Up to $3 events, ending with the one that brings them to $4 bytes.
SELECT sequence, type, created_at, resource
FROM (
  SELECT *, sum(length(resource)) OVER (ORDER BY sequence) - length(resource) AS bytes_before
  FROM events
  WHERE user_id = $1::text AND sequence > $2::bigint AND sequence <= $2::bigint + $3::bigint
) AS page
WHERE bytes_before < $4::bigint
ORDER BY sequence
