-- One statement, and so one snapshot. A sum of bigints is a numeric, which does not wrap.
-- The placeholder says whether the payment `part.payment_id` is in the totals.
WITH parts AS (
  SELECT currency COLLATE "C" AS currency, sum(captured_amount) AS captured, 0 AS refunded,
         0 AS disputed, 0 AS fee
  FROM (SELECT *, id AS payment_id FROM payments) part
  WHERE user_id = @user_id AND $counts AND captured_amount > 0
    AND captured_at >= @start_time AND captured_at < @end_time
  GROUP BY 1
  UNION ALL
  SELECT currency COLLATE "C", 0, sum(CASE status WHEN 'SUCCEEDED' THEN amount ELSE -amount END), 0, 0
  FROM refunds part
  WHERE user_id = @user_id AND $counts AND status <> 'PROCESSING' AND (status = 'SUCCEEDED' OR succeeded_at IS NOT NULL)
    AND updated_at >= @start_time AND updated_at < @end_time
  GROUP BY 1
  UNION ALL
  SELECT currency COLLATE "C", 0, sum(amount), 0, 0 FROM refunds part
  WHERE user_id = @user_id AND $counts AND succeeded_at >= @start_time AND succeeded_at < @end_time
  GROUP BY 1
  UNION ALL
  SELECT currency COLLATE "C", 0, 0, sum(amount), 0 FROM chargeback_movements part
  WHERE user_id = @user_id AND $counts AND moved_at >= @start_time AND moved_at < @end_time
  GROUP BY 1
  UNION ALL
  SELECT currency COLLATE "C", 0, 0, 0, sum(fee) FROM settlements part
  WHERE user_id = @user_id AND $counts AND created_at >= @start_time AND created_at < @end_time AND fee <> 0
  GROUP BY 1
)
SELECT currency, sum(captured) AS captured, sum(refunded) AS refunded, sum(disputed) AS disputed,
       sum(fee) AS fee, sum(captured - refunded - disputed - fee) AS net
FROM parts GROUP BY currency ORDER BY currency
