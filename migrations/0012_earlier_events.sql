-- backfill
-- A stored resource begins with its id, and a refund goes on with its payment's: each a tag, a length
-- and 36 characters. The cursor is a sequence and its user.
WITH part AS MATERIALIZED (
  SELECT user_id, sequence FROM events
  WHERE (user_id, sequence) > (substr(@cursor, 21), coalesce(nullif(left(@cursor, 20), ''), '0')::bigint)
  ORDER BY user_id, sequence LIMIT 2000
),
filled AS (
  UPDATE events e
  SET payment_id = encode(substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36), 'escape')
  FROM part WHERE e.user_id = part.user_id AND e.sequence = part.sequence
)
SELECT lpad(sequence::text, 20, '0') || user_id AS cursor FROM part
ORDER BY user_id DESC, sequence DESC LIMIT 1
