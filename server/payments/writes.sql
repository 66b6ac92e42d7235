-- name: begin_on_citus
-- The serial comes from the coordinator, so that a feed's order survives the move of its shard.
WITH {{idempotency/horizon}}
SELECT time AS horizon, nextval('event_serial') AS serial FROM horizon

-- name: create
WITH {{idempotency/claim}},
fresh AS MATERIALIZED (
  SELECT * FROM @new_payments, horizon WHERE position NOT IN (SELECT position FROM lost)
),
inserted AS (
  INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                        currency, description, metadata, reference, payment_method, customer,
                        processor, return_url, off_session, charge_expires_at)
  SELECT now, now, amount, status::payment_status, manual_capture, user_id, id, currency,
         description, metadata::jsonb, reference, payment_method, customer, processor, return_url,
         off_session, now + charge_timeout
  FROM fresh
),
owed AS (
  INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                          account, bulk, begin_by)
  SELECT now, now, user_id, id, id, owed_id, owed_kind, owed_amount, processor, @bulk,
         now + charge_timeout
  FROM fresh WHERE owed_id IS NOT NULL
),
new_events AS (
  SELECT now, user_id, event_type AS type, resource, NULL::bytea AS related_payment, position
  FROM fresh
),
{{events/append}}
{{idempotency/claim_result}}

-- name: create_on_citus
SELECT create_payments(
  @any_user, @schema, @ttl, @serial, @bulk, @keys.key_hash, @keys.request, @new_payments.user_id,
  @new_payments.id, @new_payments.amount, @new_payments.currency, @new_payments.status,
  @new_payments.manual_capture, @new_payments.description, @new_payments.metadata,
  @new_payments.reference, @new_payments.payment_method, @new_payments.customer,
  @new_payments.processor, @new_payments.return_url, @new_payments.off_session,
  @new_payments.event_type, @new_payments.resource, @new_payments.owed_id,
  @new_payments.owed_kind, @new_payments.owed_amount, @new_payments.charge_timeout) AS rows

-- name: drop_operation
DELETE FROM operations WHERE user_id = @user_id AND resource_id = @id

-- name: lock_operation
SELECT kind, may_have_charged FROM operations WHERE user_id = @user_id AND resource_id = @id FOR UPDATE

-- name: lock_payments
WITH locked AS MATERIALIZED (
  SELECT p.user_id, {{payments/payment_columns}}
  FROM @wanted, LATERAL (
    SELECT * FROM payments WHERE user_id = wanted.user_id AND id = wanted.id FOR NO KEY UPDATE) p
)
SELECT clock_timestamp() AS locked_at, * FROM locked

-- name: lock_payments_on_citus
-- An update rather than FOR UPDATE, which Citus lacks across shards. It changes no value.
WITH locked AS (
  UPDATE payments p SET updated_at = p.updated_at
  FROM @wanted
  WHERE p.user_id = wanted.user_id AND p.id = wanted.id AND p.user_id = ANY (@wanted.user_id)
  RETURNING p.user_id, {{payments/payment_columns}}
)
SELECT clock_timestamp() AS locked_at, * FROM locked

-- name: read_on_citus
SELECT read_payments(@any_user, @schema, @wanted.user_id, @wanted.id) AS rows

-- name: take_steps_on_citus
SELECT take_steps(
  @any_user, @schema, @ttl, @serial, @guards.read_version, @guards.key_hash, @guards.request,
  @guards.closed_id, @guards.closed_lease, @steps.user_id, @steps.id, @steps.updated_at,
  @steps.status_name, @steps.captured_amount, @steps.failure_code, @steps.processor,
  @steps.processor_reference, @steps.payment_method, @steps.customer, @steps.failure_message,
  @steps.return_url, @steps.off_session, @steps.action_url, @steps.action_expires_at,
  @steps.captured_at, @steps.capture_expires_at, @steps.event_type,
  @steps.resource, @steps.owed_id, @steps.owed_kind, @steps.owed_amount, @steps.charge_expires_at,
  @guards.closed_kind) AS rows

-- name: turn_into_cancel
-- It keeps its lease, so that the cancel follows an attempt that is under way.
UPDATE operations SET kind = 'cancel', bulk = false, begin_by = NULL,
                      due_at = CASE WHEN leased THEN due_at ELSE @now END
WHERE user_id = @user_id AND resource_id = @id

-- name: write_chargeback_movement
INSERT INTO chargeback_movements (moved_at, amount, user_id, payment_id, currency)
VALUES (@moved_at, @amount, @user_id, @payment_id, @currency)

-- name: write_disputes
INSERT INTO disputes (user_id, id, updated_at, created_at, payment_id, amount, currency, reason,
                      status, inquiry, evidence_due_at, processor_reference, withdrawn_amount)
SELECT user_id, id, updated_at, updated_at, payment_id, amount, currency, reason, status, inquiry,
       evidence_due_at, processor_reference, withdrawn_amount
FROM @changed_disputes
ON CONFLICT (user_id, id) DO UPDATE
SET updated_at = excluded.updated_at, amount = excluded.amount, reason = excluded.reason,
    status = excluded.status, inquiry = excluded.inquiry, evidence_due_at = excluded.evidence_due_at,
    withdrawn_amount = excluded.withdrawn_amount

-- name: write_steps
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
