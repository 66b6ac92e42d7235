-- Materialized, because Citus allows no cast to an enum inside an UPDATE.
WITH c AS MATERIALIZED (SELECT *, status_name::payment_status AS status FROM @changed_payments)
UPDATE payments p
SET updated_at = c.updated_at, status = c.status, captured_amount = c.captured_amount,
    refunded_amount = c.refunded_amount, pending_refund_amount = c.pending_refund_amount,
    failure_code = c.failure_code, processor = c.processor,
    processor_reference = c.processor_reference, payment_method = c.payment_method,
    customer = c.customer
FROM c
WHERE p.user_id = c.user_id AND p.id = c.id
      /*citus AND p.user_id = ANY (@changed_payments.user_id) */
