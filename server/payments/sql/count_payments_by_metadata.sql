SELECT count(*) FROM payments
WHERE {{payments/has_metadata}}
  AND {{payments/payment_filters}} AND coalesce(created_at < @end_time, false)
