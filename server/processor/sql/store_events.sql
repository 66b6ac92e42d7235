-- Stripe sends a webhook again for three days.
WITH forgotten AS (
  DELETE FROM processor_events WHERE (processor, id) IN (
    SELECT processor, id FROM processor_events
    WHERE received_at < now() - interval '4 days' AND id <> ALL (@news.id)
    ORDER BY received_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
)
INSERT INTO processor_events (received_at, processor, id)
SELECT now(), @processor, id FROM @news ORDER BY id
ON CONFLICT DO NOTHING
RETURNING id
