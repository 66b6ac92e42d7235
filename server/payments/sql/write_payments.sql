-- Materialized, because Citus allows no cast to an enum inside an UPDATE.
WITH c AS MATERIALIZED (
  SELECT *, status_name::payment_status AS status
  FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::text[], $5::bigint[], $6::bigint[],
              $7::bigint[], $8::text[], $9::text[], $10::text[], $11::text[], $12::text[])
    AS c (user_id, id, updated_at, status_name, captured_amount, refunded_amount,
          pending_refund_amount, failure_code, processor, processor_reference, payment_method,
          customer)
)
UPDATE payments p
SET updated_at = c.updated_at, status = c.status, captured_amount = c.captured_amount,
    refunded_amount = c.refunded_amount, pending_refund_amount = c.pending_refund_amount,
    failure_code = c.failure_code, processor = c.processor,
    processor_reference = c.processor_reference, payment_method = c.payment_method,
    customer = c.customer
FROM c
WHERE p.user_id = c.user_id AND p.id = c.id
