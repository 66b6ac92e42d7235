INSERT INTO comparisons (wanted_at, processor, user_id, payment_id)
SELECT DISTINCT now(), @processor, user_id, id FROM @wanted ORDER BY user_id, id
ON CONFLICT (processor, user_id, payment_id) DO UPDATE SET wanted_at = excluded.wanted_at
