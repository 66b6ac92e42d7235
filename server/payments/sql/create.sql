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
