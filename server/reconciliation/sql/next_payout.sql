SELECT id, failed, cursor FROM payouts
WHERE processor = @processor AND id > @after AND cursor IS NOT NULL ORDER BY id LIMIT 1
