-- name: spread_over_month
-- Each payment moves back with all its parts, so they keep their order. The sine makes busy days.
WITH shifts AS MATERIALIZED (
  SELECT id AS payment, interval '29 days' * (1 - place - sin(place * 8 * pi()) / 45) AS shift
  FROM (SELECT id, percent_rank() OVER (ORDER BY created_at) AS place FROM payments) AS ranked
),
moved_refunds AS (
  UPDATE refunds SET created_at = created_at - shift, updated_at = updated_at - shift, succeeded_at = succeeded_at - shift
  FROM shifts WHERE payment_id = payment
),
moved_disputes AS (
  UPDATE disputes SET created_at = created_at - shift, updated_at = updated_at - shift, evidence_due_at = evidence_due_at - shift
  FROM shifts WHERE payment_id = payment
),
moved_chargebacks AS (UPDATE chargeback_movements SET moved_at = moved_at - shift FROM shifts WHERE payment_id = payment),
moved_events AS (UPDATE events SET created_at = created_at - shift FROM shifts WHERE payment_id = payment),
moved_pending AS (UPDATE pending_events SET created_at = created_at - shift FROM shifts WHERE payment_id = payment),
moved_entries AS (
  UPDATE audit_entries SET created_at = created_at - shift FROM shifts WHERE coalesce(payment_id, resource_id) = payment
),
moved_jobs AS (UPDATE jobs SET created_at = created_at - interval '1 hour' WHERE kind = 'operation'),
-- So that the latest disputes stay open.
unheard AS (DELETE FROM inbox)
UPDATE payments SET created_at = created_at - shift, updated_at = updated_at - shift, captured_at = captured_at - shift
FROM shifts WHERE id = payment

-- name: want_statement
INSERT INTO comparisons (wanted_at, account, user_id, payment_id)
SELECT now(), {{payments/account_of_payment}}, user_id, id FROM payments p WHERE captured_amount > 0
ON CONFLICT DO NOTHING

-- name: invent_discrepancy
INSERT INTO discrepancies (created_at, moved_at, processor_amount, expected_amount, id, kind,
                           user_id, payment_id, currency, account, processor_reference)
SELECT now(), now(), amount, 0, 'dcy' || substr(id, 4), 'charged_after_failure', user_id, id, currency,
       {{payments/account_of_payment}}, processor_reference
FROM payments p WHERE status = 'FAILED' ORDER BY created_at DESC LIMIT 1
