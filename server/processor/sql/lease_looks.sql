WITH offered AS MATERIALIZED (
  SELECT user_id, payment_id, urgency, due_at FROM looks
  WHERE processor = @processor AND urgency IN (0, 1, 2) AND due_at <= now()
  ORDER BY urgency, due_at LIMIT @count FOR UPDATE SKIP LOCKED
),
ordered AS (SELECT *, row_number() OVER (ORDER BY urgency, due_at) AS place FROM offered)
UPDATE looks l
SET lease = @lease, attempts = l.attempts + 1, wanted_again = false, due_at = now() + @duration
FROM ordered o
WHERE l.user_id = o.user_id AND l.payment_id = o.payment_id
  AND (o.urgency = 0 OR place <= @unhurried_count)
RETURNING l.user_id, l.payment_id, l.attempts
