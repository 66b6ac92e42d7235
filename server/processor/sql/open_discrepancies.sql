SELECT * FROM discrepancies
WHERE closed_at IS NULL AND (moved_at >= @start_time AND moved_at < @end_time OR created_at >= @found_since)
ORDER BY created_at LIMIT @count
