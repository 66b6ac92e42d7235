-- name: next_movers
-- The first users after this one who may have moved money. A new user has no head yet.
(SELECT DISTINCT user_id FROM pending_events p
 WHERE user_id > @user_id AND NOT EXISTS (SELECT 1 FROM feed_heads WHERE user_id = p.user_id))
UNION
(SELECT user_id FROM feed_heads h
 WHERE user_id > @user_id AND coalesce(
   (SELECT true FROM payments
    WHERE user_id = h.user_id AND captured_amount > 0
      AND captured_at >= @start_time AND captured_at < @end_time
    ORDER BY captured_at LIMIT 1),
   (SELECT true FROM refunds
    WHERE user_id = h.user_id AND status <> 'PROCESSING' AND updated_at >= @start_time AND updated_at < @end_time
    ORDER BY updated_at LIMIT 1),
   (SELECT true FROM chargeback_movements
    WHERE user_id = h.user_id AND moved_at >= @start_time AND moved_at < @end_time LIMIT 1))
 ORDER BY user_id LIMIT @count)
ORDER BY user_id LIMIT @count

-- name: account_of_part
(SELECT {{payments/account_of_payment}} FROM payments p WHERE p.user_id = @user_id AND p.id = payment_id)

-- name: movements
-- With ties, so that the next part can begin after the last time.
(SELECT captured_at AS time, id AS payment_id, {{payments/account_of_payment}} AS account FROM payments p
 WHERE user_id = @user_id AND captured_amount > 0
   AND captured_at >= @start_time AND captured_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT updated_at, payment_id, {{finance/account_of_part}} FROM refunds
 WHERE user_id = @user_id AND status <> 'PROCESSING' AND updated_at >= @start_time AND updated_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT moved_at, payment_id, {{finance/account_of_part}} FROM chargeback_movements
 WHERE user_id = @user_id AND moved_at >= @start_time AND moved_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES
