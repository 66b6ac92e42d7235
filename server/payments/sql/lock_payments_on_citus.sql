-- An update rather than FOR UPDATE, which Citus lacks across shards. It changes no value.
WITH locked AS (
  UPDATE payments p SET updated_at = p.updated_at
  FROM @wanted
  WHERE p.user_id = wanted.user_id AND p.id = wanted.id AND p.user_id = ANY (@wanted.user_id)
  RETURNING p.user_id, {{payments/payment_columns}}
)
SELECT clock_timestamp() AS locked_at, * FROM locked
