SELECT *, NULL AS refund_id, NULL AS dispute_id, NULL AS reference FROM settlements
WHERE payout = @payout AND payout <> '' AND {{reports/is_part_of_payout}}
ORDER BY created_at, id
