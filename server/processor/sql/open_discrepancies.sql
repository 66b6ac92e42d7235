SELECT * FROM discrepancies WHERE closed_at IS NULL ORDER BY created_at LIMIT @count
