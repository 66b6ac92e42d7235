DELETE FROM discrepancies WHERE id = ANY (@mended.id) AND closed_at IS NULL
