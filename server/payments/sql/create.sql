fresh AS MATERIALIZED (
  SELECT *
  FROM unnest($3::text[], $6::text[], $8::bytea[], $9::bigint[], $10::text[], $11::text[],
              $12::text[], $13::text[], $14::text[], $15::text[], $16::boolean[])
    WITH ORDINALITY AS p (user_id, id, answer, amount, currency, description, metadata, reference,
                          payment_method, customer, manual_capture, position)
  WHERE position NOT IN (SELECT position FROM lost)
),
inserted AS (
  INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                        currency, description, metadata, reference, payment_method, customer,
                        processor)
  SELECT now(), now(), amount,
         CASE payment_method WHEN '' THEN 'PENDING' ELSE 'PROCESSING'::payment_status END,
         manual_capture, user_id, id, currency, description, nullif(metadata, '')::jsonb,
         nullif(reference, ''), payment_method, customer,
         CASE payment_method WHEN '' THEN '' ELSE $17::text END
  FROM fresh
  RETURNING 1
),
owed AS (
  INSERT INTO operations (created_at, due_at, amount, user_id, resource_id, payment_id, id, kind,
                          processor)
  SELECT now(), now(), amount, user_id, id, id, 'op_' || substr(id, 5), 'charge', $17::text
  FROM fresh WHERE payment_method <> ''
),
-- The count makes the payments go in first, which keeps the feeds locked for less time.
new_events AS (
  SELECT user_id, 'payment.created' AS type, answer AS resource, position FROM fresh
  WHERE (SELECT count(*) FROM inserted) > 0
)
