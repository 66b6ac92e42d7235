-- Materialized, because Citus allows no cast to an enum inside an UPDATE.
WITH c AS MATERIALIZED (SELECT *, status_name::payment_status AS status FROM @changed_payments),
updated AS (
  UPDATE payments p
  SET updated_at = c.updated_at, status = c.status, captured_amount = c.captured_amount,
      refunded_amount = c.refunded_amount, pending_refund_amount = c.pending_refund_amount,
      failure_code = c.failure_code, processor = c.processor,
      processor_reference = c.processor_reference, payment_method = c.payment_method,
      customer = c.customer, failure_message = c.failure_message, return_url = c.return_url,
      off_session = c.off_session, action_url = c.action_url,
      action_expires_at = c.action_expires_at, captured_at = c.captured_at,
      capture_expires_at = c.capture_expires_at, charge_expires_at = c.charge_expires_at,
      disputed_amount = c.disputed_amount
  FROM c
  WHERE p.user_id = c.user_id AND p.id = c.id
        /*citus AND p.user_id = ANY (@changed_payments.user_id) */
),
refunded AS (
  INSERT INTO refunds (user_id, id, updated_at, created_at, payment_id, amount, currency, reference,
                       status, failure_code, failure_message, external, processor_reference, reason,
                       metadata, actor)
  SELECT user_id, id, updated_at, updated_at, payment_id, amount, currency, reference,
         status::refund_status, failure_code, failure_message, external, processor_reference, reason,
         metadata::jsonb, actor
  FROM @changed_refunds
  ON CONFLICT (user_id, id) DO UPDATE
  SET updated_at = excluded.updated_at, status = excluded.status,
      failure_code = excluded.failure_code, failure_message = excluded.failure_message,
      processor_reference = excluded.processor_reference,
      succeeded_at = CASE WHEN refunds.status = 'SUCCEEDED' THEN refunds.updated_at END
),
owed AS (
  INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                          account, begin_by)
  SELECT now(), now(), user_id, resource_id, payment_id, owed_id, owed_kind, owed_amount, processor,
         charge_expires_at
  FROM @owed_work
),
new_events AS (
  SELECT now(), user_id, event_type AS type, resource, related_payment, position FROM @step_events
),
{{events/append}}
SELECT 1
