-- Stripe sends a webhook again for three days.
DELETE FROM processor_events WHERE (processor, id) IN (
  SELECT processor, id FROM processor_events WHERE received_at < now() - interval '4 days'
  ORDER BY received_at LIMIT 10000)
