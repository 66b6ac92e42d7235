INSERT INTO settlements AS s (created_at, gross, fee, net, moved, payout_failed, user_id, payment_id,
                              id, kind, currency, payout, processor_reference)
SELECT created_at, gross, fee, net, moved, payout_failed, user_id, payment_id, id, kind, currency,
       payout, processor_reference
FROM @lines
ON CONFLICT (user_id, payment_id, id) DO UPDATE
SET kind = excluded.kind, gross = excluded.gross, fee = excluded.fee, net = excluded.net, moved = excluded.moved,
    payout = CASE WHEN {{reconciliation/takes_payout}} THEN excluded.payout ELSE s.payout END,
    payout_failed = CASE WHEN {{reconciliation/takes_payout}} THEN excluded.payout_failed ELSE s.payout_failed END
WHERE (s.kind, s.gross, s.fee, s.net, s.moved) <> (excluded.kind, excluded.gross, excluded.fee, excluded.net, excluded.moved)
   OR excluded.payout <> '' AND (s.payout, s.payout_failed) <> (excluded.payout, excluded.payout_failed)
