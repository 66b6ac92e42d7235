-- No transaction is open for 10 s, and none that began earlier is still to show once a later
-- heartbeat has been committed. A capture that lacks its line has a fee to come.
SELECT coalesce((SELECT max(seen_at) FROM replicas) > @end_time + interval '10 seconds', false)
       AND NOT EXISTS (
         SELECT FROM accounts WHERE coalesce(lines_through < @end_time, true) AND name <> 'sandbox')
       -- The sandbox may never run again, and it books nothing without changing a payment.
       AND (@leaves_out_sandbox OR NOT EXISTS (
         SELECT FROM payments
         WHERE user_id = @user_id AND processor = 'sandbox' AND created_at < @end_time
           AND updated_at >= (SELECT coalesce(lines_through, '-infinity') FROM accounts
                              WHERE name = 'sandbox' AND coalesce(lines_through < @end_time, true))))
       AND NOT EXISTS (
         SELECT FROM discrepancies
         WHERE user_id = @user_id AND kind = 'missing_money' AND closed_at IS NULL
           AND moved_at >= @start_time AND moved_at < @end_time)
       AND NOT EXISTS (
         SELECT FROM comparisons c
         JOIN payments p ON p.user_id = @user_id AND p.id = c.payment_id AND p.processor = c.processor
         WHERE c.user_id = @user_id AND captured_at >= @start_time AND captured_at < @end_time
           AND NOT EXISTS (SELECT FROM settlements s WHERE s.user_id = @user_id AND s.payment_id = p.id))
       AS is_final
