INSERT INTO refunds (user_id, id, updated_at, created_at, payment_id, amount, currency, reference,
                     status, failure_code, processor_reference)
SELECT user_id, id, updated_at, updated_at, payment_id, amount, currency, reference,
       status::refund_status, failure_code, processor_reference
FROM @changed_refunds
ON CONFLICT (user_id, id) DO UPDATE
SET updated_at = excluded.updated_at, status = excluded.status,
    failure_code = excluded.failure_code, processor_reference = excluded.processor_reference
