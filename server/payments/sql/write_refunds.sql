INSERT INTO refunds (user_id, id, updated_at, created_at, payment_id, amount, currency, reference,
                     status, failure_code, processor_reference)
SELECT user_id, id, time, time, payment_id, amount, currency, nullif(reference, ''),
       status::refund_status, failure_code, processor_reference
FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::text[], $5::bigint[], $6::text[],
            $7::text[], $8::text[], $9::text[], $10::text[])
  AS r (user_id, id, time, payment_id, amount, currency, reference, status, failure_code,
        processor_reference)
ON CONFLICT (user_id, id) DO UPDATE
SET updated_at = excluded.updated_at, status = excluded.status,
    failure_code = excluded.failure_code, processor_reference = excluded.processor_reference
