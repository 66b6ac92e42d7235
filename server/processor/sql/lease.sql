WITH due AS (
  SELECT user_id, resource_id FROM operations
  WHERE processor = $1::text AND due_at <= now()
  ORDER BY due_at LIMIT $2::bigint FOR UPDATE SKIP LOCKED
),
leased AS (
  UPDATE operations o
  SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = now() + $3::interval
  FROM due
  WHERE o.user_id = due.user_id AND o.resource_id = due.resource_id AND o.due_at <= now()
  RETURNING o.*
)
SELECT o.user_id, o.id, o.kind, o.resource_id, o.amount, o.lease, o.attempts, o.processor_reference,
       $payment
FROM leased o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
