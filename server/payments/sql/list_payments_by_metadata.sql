-- Materialized, so that the limit does not make a scan of the table look cheap.
WITH matches AS MATERIALIZED (
  SELECT * FROM payments
  WHERE {{payments/has_metadata}}
    AND {{payments/payment_filters}}
    AND coalesce((created_at, id) < (@before_time, @before_id), false)
)
SELECT {{payments/payment_columns}}, count(*) OVER () < @most AS is_whole
FROM (SELECT * FROM matches LIMIT @most) p
ORDER BY created_at DESC, id DESC LIMIT @count
