UPDATE discrepancies SET closed_at = now(), note = @note WHERE id = @id AND closed_at IS NULL
RETURNING 1
