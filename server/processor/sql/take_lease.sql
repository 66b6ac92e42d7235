leased AS (
  UPDATE operations o
  SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = now() + @duration
  FROM due
  WHERE o.user_id = due.user_id AND o.resource_id = due.id AND o.due_at <= now()
        /*citus AND o.user_id = ANY (@wanted.user_id) */
  RETURNING o.*
)
SELECT {{processor/operation_columns}}, {{payments/payment_columns}}
FROM leased o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
/*citus WHERE p.user_id = ANY (@wanted.user_id) */
