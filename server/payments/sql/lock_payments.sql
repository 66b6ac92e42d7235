WITH locked AS MATERIALIZED (
  SELECT p.user_id, {{payments/payment_columns}}
  FROM @wanted, LATERAL (
    SELECT * FROM payments WHERE user_id = wanted.user_id AND id = wanted.id FOR NO KEY UPDATE) p
)
SELECT clock_timestamp() AS locked_at, * FROM locked
