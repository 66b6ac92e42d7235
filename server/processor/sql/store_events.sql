INSERT INTO processor_events (received_at, processor, id)
SELECT now(), @processor, id FROM @news ORDER BY id
ON CONFLICT DO NOTHING
RETURNING id
