-- backfill
-- A refund has moved a payment's updated_at, so only its event knows when it was captured. A stored
-- resource begins with its id: a tag, a length and the text.
WITH part AS MATERIALIZED (
  SELECT user_id, sequence, type, created_at,
         convert_from(substring(resource FROM 3 FOR get_byte(resource, 1)), 'UTF8') COLLATE "C" AS id
  FROM events
  WHERE (user_id, sequence) > (substr(@cursor, 21), coalesce(nullif(left(@cursor, 20), ''), '0')::bigint)
  ORDER BY user_id, sequence LIMIT 2000
),
refunded AS MATERIALIZED (
  SELECT DISTINCT part.* FROM part
  JOIN refunds r ON r.user_id = part.user_id AND r.payment_id = part.id
  WHERE type = 'payment.succeeded'
),
filled AS (
  UPDATE payments p SET captured_at = refunded.created_at FROM refunded
  WHERE p.user_id = refunded.user_id AND p.id = refunded.id AND p.captured_at IS NULL
)
SELECT lpad(sequence::text, 20, '0') || user_id AS cursor FROM part
ORDER BY user_id DESC, sequence DESC LIMIT 1
