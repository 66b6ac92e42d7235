WITH due AS (
  SELECT user_id, resource_id FROM operations
  -- A later release's kinds are left to it.
  WHERE processor = @processor AND due_at <= now() AND kind = ANY (string_to_array(@kinds, ','))
  ORDER BY due_at LIMIT @count FOR UPDATE SKIP LOCKED
),
leased AS (
  UPDATE operations o
  SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = now() + @duration
  FROM due
  WHERE o.user_id = due.user_id AND o.resource_id = due.resource_id AND o.due_at <= now()
  RETURNING o.*
)
SELECT {{processor/operation_columns}}, {{payments/payment_columns}}
FROM leased o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
