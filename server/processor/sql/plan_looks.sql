INSERT INTO looks (due_at, urgency, user_id, payment_id, processor)
SELECT now(), 2, user_id, id, @processor FROM @wanted ON CONFLICT DO NOTHING
