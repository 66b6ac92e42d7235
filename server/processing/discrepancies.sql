-- name: record_discrepancy
INSERT INTO discrepancies AS d (created_at, moved_at, processor_amount, expected_amount, id, kind,
                                user_id, payment_id, currency, account, processor_reference)
VALUES (now(), least(@moved_at, now()), @processor_amount, @expected_amount, @id, @kind, @user_id,
        @payment_id, @currency, @account, @reference)
ON CONFLICT (id) DO UPDATE
SET moved_at = least(d.moved_at, excluded.moved_at), processor_amount = excluded.processor_amount,
    expected_amount = excluded.expected_amount,
    closed_at = CASE WHEN (d.processor_amount, d.expected_amount) = (@processor_amount, @expected_amount)
                     THEN d.closed_at END
-- Only a comparison of lines knows the time, and all that has moved.
WHERE isfinite(@moved_at)
  AND ((d.processor_amount, d.expected_amount) <> (@processor_amount, @expected_amount)
       OR excluded.moved_at < d.moved_at)
RETURNING 1

-- name: open_discrepancies
SELECT * FROM discrepancies
WHERE closed_at IS NULL AND (moved_at >= @start_time AND moved_at < @end_time OR created_at >= @found_since)
ORDER BY created_at LIMIT @count

-- name: close_discrepancy
UPDATE discrepancies SET closed_at = now(), note = @note WHERE id = @id AND closed_at IS NULL
RETURNING *
