-- An update rather than FOR UPDATE, which Citus lacks across shards. It changes no value.
WITH locked AS (
  UPDATE payments p SET updated_at = p.updated_at
  FROM unnest($1::text[], $2::text[]) AS wanted (user_id, id)
  WHERE p.user_id = wanted.user_id AND p.id = wanted.id
  RETURNING p.user_id, $payment
)
SELECT clock_timestamp(), * FROM locked
