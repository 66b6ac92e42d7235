-- Until a charge is answered, only its operation has the reference.
SELECT user_id, payment_id AS id, processor_reference, 'PROCESSING' AS status FROM operations
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND account = @processor
UNION ALL
SELECT user_id, id, processor_reference, status::text FROM payments
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND processor = @processor
