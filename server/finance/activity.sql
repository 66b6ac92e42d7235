-- name: captures_by_day
-- Day by day, so that the index alone serves it, with no time to convert.
SELECT position, c.* FROM @days, LATERAL (
  SELECT currency COLLATE "C" AS currency, {{payments/account_of_payment}} COLLATE "C" AS account,
         count(*), least(sum(captured_amount), 9e18::bigint) AS amount
  FROM payments p
  WHERE user_id = @user_id AND captured_amount > 0 AND captured_at >= start_time AND captured_at < end_time
    AND NOT (@leaves_out_sandbox AND processor = 'sandbox')
  GROUP BY 1, 2) AS c

-- name: refunds_by_day
SELECT position, r.* FROM @days, LATERAL (
  SELECT currency, least(sum(amount), 9e18::bigint) AS amount FROM refunds part
  WHERE user_id = @user_id AND $counts AND status <> 'PROCESSING' AND status = 'SUCCEEDED'
    AND updated_at >= start_time AND updated_at < end_time
  GROUP BY 1) AS r

-- name: failures
SELECT {{payments/account_of_payment}} AS account, failure_code, count(*) FROM payments p
WHERE user_id = @user_id AND status = 'FAILED' AND created_at >= @start_time AND created_at < @end_time
  AND NOT (@leaves_out_sandbox AND processor = 'sandbox')
GROUP BY 1, 2

-- name: list_payouts
-- Hops in the index from one payout to the next, and reads the lines of only those on the page.
WITH RECURSIVE hops AS (
  SELECT '' COLLATE "C" AS id
  UNION ALL
  SELECT (SELECT payout COLLATE "C" FROM settlements
          WHERE user_id = @user_id AND payout <> '' AND payout > hops.id ORDER BY payout LIMIT 1)
  FROM hops WHERE id IS NOT NULL
),
page AS MATERIALIZED (
  SELECT id, created_at FROM hops, LATERAL (
    SELECT created_at FROM settlements WHERE user_id = @user_id AND payout <> '' AND payout = hops.id
    ORDER BY created_at DESC LIMIT 1) AS latest
  WHERE (created_at, id) < (@before_time, @before_id)
  ORDER BY created_at DESC, id DESC LIMIT @count
)
SELECT * FROM page, LATERAL (
  SELECT min(currency COLLATE "C") AS currency, sum(net) AS net, count(*), bool_or(payout_failed) AS failed
  FROM settlements WHERE user_id = @user_id AND payout <> '' AND payout = page.id) AS lines
ORDER BY created_at DESC, id DESC
