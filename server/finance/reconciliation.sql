-- name: advance_payout
UPDATE payouts SET cursor = nullif(@cursor, '')
WHERE account = @account AND id = @id AND failed = @failed

-- name: count_comparisons
SELECT count(*) FILTER (WHERE account <> ALL (@checked.name)) AS elsewhere,
       count(*) FILTER (WHERE account = ANY (@paid_later.name)) AS waiting
FROM comparisons

-- name: defer_comparisons
UPDATE comparisons c SET moved_at = early.moved_at, waits_until = early.moved_at + @patience FROM @early
WHERE account = @account AND c.user_id = early.user_id AND c.payment_id = early.payment_id
  AND c.wanted_at = early.wanted_at

-- name: end_comparisons
-- One that has been asked for again meanwhile stays. What was found before and is no longer so goes.
WITH ended AS (
  DELETE FROM comparisons c USING @done
  WHERE account = @account AND c.user_id = done.user_id AND c.payment_id = done.payment_id
    AND c.wanted_at = done.wanted_at
)
DELETE FROM discrepancies
WHERE closed_at IS NULL AND account = @account AND payment_id = ANY (@done.payment_id)
  AND kind IN ('unknown_money', 'missing_money', 'different_amount') AND id <> ALL (@found.id)

-- name: first_use
-- What an added account held before is not ours to explain.
SELECT coalesce((SELECT created_at FROM accounts WHERE name = @account AND sealed_credentials IS NOT NULL),
                (SELECT min(applied_at) FROM schema_migrations)) AS time

-- name: forget_unowned
DELETE FROM settlements WHERE user_id = '' AND payment_id = '' AND id = ANY (@lines.id) RETURNING id

-- name: has_comparisons
SELECT EXISTS (SELECT 1 FROM comparisons WHERE account = @account)

-- name: lines_of
SELECT position, kind, moved, gross, currency, processor_reference, created_at
FROM @wanted JOIN settlements s ON s.user_id = wanted.user_id AND s.payment_id = wanted.id
/*citus WHERE s.user_id = ANY (@wanted.user_id) */

-- name: next_comparisons
SELECT user_id, payment_id, wanted_at FROM comparisons
WHERE account = @account AND (user_id, payment_id) > (@user_id, @payment_id)
  AND coalesce(waits_until <= now(), true)
ORDER BY user_id, payment_id LIMIT @count

-- name: next_payout
SELECT id, failed, cursor FROM payouts
WHERE account = @account AND id > @after AND cursor IS NOT NULL ORDER BY id LIMIT 1

-- name: note_pass
UPDATE accounts SET lines_through = @through WHERE name = @name

-- name: store_lines
INSERT INTO settlements AS s (created_at, gross, fee, net, moved, payout_failed, user_id, payment_id,
                              id, kind, currency, payout, processor_reference, account)
SELECT created_at, gross, fee, net, moved, payout_failed, user_id, payment_id, id, kind, currency,
       payout, processor_reference, @account
FROM @lines
ON CONFLICT (user_id, payment_id, id) DO UPDATE
SET kind = excluded.kind, gross = excluded.gross, fee = excluded.fee, net = excluded.net, moved = excluded.moved,
    payout = CASE WHEN {{finance/takes_payout}} THEN excluded.payout ELSE s.payout END,
    payout_failed = CASE WHEN {{finance/takes_payout}} THEN excluded.payout_failed ELSE s.payout_failed END
WHERE (s.kind, s.gross, s.fee, s.net, s.moved) <> (excluded.kind, excluded.gross, excluded.fee, excluded.net, excluded.moved)
   OR excluded.payout <> '' AND (s.payout, s.payout_failed) <> (excluded.payout, excluded.payout_failed)

-- name: takes_payout
-- A payout that has failed does not take back a line that a later one has paid.
excluded.payout <> '' AND (NOT excluded.payout_failed OR s.payout IN ('', excluded.payout))

-- name: want_comparisons
INSERT INTO comparisons AS c (wanted_at, moved_at, account, user_id, payment_id)
SELECT now(), least(now(), min(moved_at)), account, user_id, payment_id FROM @moved
GROUP BY account, user_id, payment_id ORDER BY account, user_id, payment_id
ON CONFLICT (account, user_id, payment_id) DO UPDATE
SET wanted_at = excluded.wanted_at, moved_at = least(c.moved_at, excluded.moved_at), waits_until = NULL

-- name: withdraw_discrepancies
DELETE FROM discrepancies WHERE id = ANY (@mended.id) AND closed_at IS NULL
