-- name: is_final
-- No transaction is open for 10 s, and none that began earlier is still to show once a later
-- heartbeat has been committed. Money that has yet to be compared with its lines has a fee to come.
SELECT coalesce((SELECT max(seen_at) FROM replicas) > @end_time + interval '10 seconds', false)
       -- The sandbox may never run again, and it books nothing without changing a payment.
       AND NOT EXISTS (
         SELECT 1 FROM accounts
         WHERE coalesce(lines_through < @end_time, true) AND processor <> 'sandbox' AND @account IN ('', name)
           AND (users = '[]' OR jsonb_exists(users, @user_id))
           AND (sealed_credentials IS NULL OR created_at < @end_time))
       AND NOT EXISTS (
         SELECT 1 FROM payments p
         WHERE user_id = @user_id AND processor <> '' AND NOT (@leaves_out_sandbox AND processor = 'sandbox')
           AND {{payments/passes_account_filter}} AND created_at < @end_time
           -- The first spares the scan.
           AND {{finance/compared_through}} < @end_time AND updated_at >= {{finance/compared_through}})
       AND NOT EXISTS (
         SELECT 1 FROM comparisons
         WHERE user_id = @user_id AND moved_at < @end_time AND @account IN ('', account)
           AND NOT (@leaves_out_sandbox AND account = 'sandbox'))
       AND NOT EXISTS (
         SELECT 1 FROM discrepancies
         WHERE user_id = @user_id AND kind = 'missing_money' AND closed_at IS NULL AND @account IN ('', account)
           AND moved_at >= @start_time AND moved_at < @end_time)
       AS is_final

-- name: compared_through
(SELECT coalesce(max(period_start), '-infinity') FROM syncs WHERE name = 'movements')

-- name: is_not_sandbox
NOT EXISTS (SELECT 1 FROM payments WHERE user_id = @user_id AND id = part.payment_id AND processor = 'sandbox')

-- name: is_at_account
{{payments/is_at_account}}

-- name: is_part_of_payout
-- The payout's own line is listed with it, but is their sum.
NOT (kind = 'payout' AND processor_reference = payout)

-- name: leaves_out_sandbox
-- Only a database from before accounts were remembered can hold both.
SELECT coalesce(bool_or(live IS NOT FALSE) AND bool_or(name = 'sandbox'), false) AS leaves_out_sandbox
FROM accounts

-- name: lines_of_payout
SELECT *, NULL AS refund_id, NULL AS dispute_id, NULL AS reference FROM settlements
WHERE payout = @payout AND payout <> '' AND {{finance/is_part_of_payout}}
ORDER BY created_at, id

-- name: list_discrepancies
SELECT * FROM discrepancies
WHERE user_id = @user_id AND (@include_closed OR closed_at IS NULL) AND @account IN ('', account)
  AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: list_settlements
(SELECT part.*,
        (SELECT min(id) FROM refunds r WHERE r.user_id = @user_id AND r.payment_id = part.payment_id
                                         AND r.processor_reference = part.processor_reference
                                         AND r.processor_reference <> '') AS refund_id,
        (SELECT min(id) FROM disputes d WHERE d.user_id = @user_id AND d.payment_id = part.payment_id
                                          AND d.processor_reference = part.processor_reference) AS dispute_id,
        (SELECT reference FROM payments p WHERE p.user_id = @user_id AND p.id = part.payment_id) AS reference
 FROM settlements part
 WHERE user_id = @user_id AND $counts AND {{finance/page_of_lines}})
UNION ALL
(SELECT s.*, NULL, NULL, NULL FROM settlements s
 WHERE user_id = '' AND @with_own_lines AND {{finance/is_part_of_payout}} AND {{finance/page_of_lines}})
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: page_of_lines
$match AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: share_of_payout
WITH paid AS MATERIALIZED (SELECT account AS name, cursor FROM payouts WHERE id = @payout)
SELECT EXISTS (SELECT 1 FROM paid)
       AND EXISTS (SELECT 1 FROM payments p WHERE user_id = @user_id AND {{payments/account_of_payment}} IN (SELECT name FROM paid))
       AND NOT EXISTS (SELECT 1 FROM payments p WHERE user_id < @user_id AND {{payments/account_of_payment}} IN (SELECT name FROM paid))
       AND NOT EXISTS (SELECT 1 FROM payments p WHERE user_id > @user_id AND {{payments/account_of_payment}} IN (SELECT name FROM paid))
         AS is_only_user,
       EXISTS (SELECT 1 FROM paid WHERE cursor IS NOT NULL) AS is_being_fetched,
       EXISTS (SELECT 1 FROM settlements
               WHERE payout = @payout AND payout <> '' AND user_id <> @user_id
                 AND {{finance/is_part_of_payout}}) AS has_other_lines

-- name: summary
-- One statement, and so one snapshot. A sum of bigints is a numeric, which does not wrap.
-- The placeholder `counts` says whether the payment `part.payment_id` is in the totals. That costs a look-up, which the two
-- large parts do without.
WITH parts AS (
  SELECT currency COLLATE "C" AS currency, sum(captured_amount) AS captured, 0 AS refunded,
         0 AS disputed, 0 AS fee
  FROM payments p
  WHERE user_id = @user_id AND captured_amount > 0 AND {{payments/passes_account_filter}}
    AND NOT (@leaves_out_sandbox AND processor = 'sandbox')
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
  SELECT currency COLLATE "C", -sum(amount * is_failed_capture::int), 0, sum(amount * (NOT is_failed_capture)::int), 0
  FROM chargeback_movements part
  WHERE user_id = @user_id AND $counts AND moved_at >= @start_time AND moved_at < @end_time
  GROUP BY 1
  UNION ALL
  SELECT currency COLLATE "C", 0, 0, 0, sum(fee) FROM settlements part
  WHERE user_id = @user_id AND $line_counts AND created_at >= @start_time AND created_at < @end_time AND fee <> 0
  GROUP BY 1
  UNION ALL
  -- An earlier release's lines name no account.
  SELECT currency COLLATE "C", 0, 0, 0, sum(fee) FROM settlements part
  WHERE user_id = @user_id AND @account <> '' AND account IS NULL AND $counts
    AND created_at >= @start_time AND created_at < @end_time AND fee <> 0
  GROUP BY 1
)
SELECT currency, sum(captured) AS captured, sum(refunded) AS refunded, sum(disputed) AS disputed,
       sum(fee) AS fee, sum(captured - refunded - disputed - fee) AS net
FROM parts GROUP BY currency ORDER BY currency
