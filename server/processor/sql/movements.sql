-- With ties, so that the next part can begin after the last time.
(SELECT captured_at AS time, id AS payment_id FROM payments
 WHERE user_id = @user_id AND captured_amount > 0
   AND captured_at >= @start_time AND captured_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT updated_at, payment_id FROM refunds
 WHERE user_id = @user_id AND status <> 'PROCESSING' AND updated_at >= @start_time AND updated_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT moved_at, payment_id FROM chargeback_movements
 WHERE user_id = @user_id AND moved_at >= @start_time AND moved_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES
