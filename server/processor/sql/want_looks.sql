INSERT INTO looks AS l (due_at, urgency, user_id, payment_id, processor)
SELECT now() + min(delay), min(urgency), user_id, payment_id, processor FROM @looks_wanted
GROUP BY user_id, payment_id, processor ORDER BY user_id, payment_id
ON CONFLICT (user_id, payment_id) DO UPDATE
SET due_at = CASE WHEN l.lease IS NULL THEN least(l.due_at, excluded.due_at) ELSE l.due_at END,
    urgency = least(l.urgency, excluded.urgency), wanted_again = l.lease IS NOT NULL
