WITH {{idempotency/claim}},
fresh AS MATERIALIZED (
  SELECT * FROM @new_payments WHERE position NOT IN (SELECT position FROM lost)
),
inserted AS (
  INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                        currency, description, metadata, reference, payment_method, customer,
                        processor)
  SELECT now(), now(), amount, status::payment_status, manual_capture, user_id, id, currency,
         description, metadata::jsonb, reference, payment_method, customer, processor
  FROM fresh
  RETURNING 1
),
owed AS (
  INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                          processor)
  SELECT now(), now(), user_id, id, id, owed_id, owed_kind, owed_amount, processor
  FROM fresh WHERE owed_id IS NOT NULL
),
-- The count makes the payments go in first, which keeps the feeds locked for less time.
new_events AS (
  SELECT user_id, event_type AS type, resource, position FROM fresh
  WHERE (SELECT count(*) FROM inserted) > 0
),
{{events/append}}
{{idempotency/claim_result}}
