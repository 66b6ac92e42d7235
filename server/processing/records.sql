-- name: get_payments
SELECT position, {{payments/payment_columns}} FROM @wanted JOIN payments p USING (user_id, id)
/*citus WHERE p.user_id = ANY (@wanted.user_id) */

-- name: refunds_of
SELECT position, {{payments/refund_columns}}
FROM @wanted JOIN refunds r ON r.user_id = wanted.user_id AND r.payment_id = wanted.id
/*citus WHERE r.user_id = ANY (@wanted.user_id) */

-- name: disputes_of
SELECT position, {{payments/dispute_columns}}
FROM @wanted JOIN disputes d ON d.user_id = wanted.user_id AND d.payment_id = wanted.id
/*citus WHERE d.user_id = ANY (@wanted.user_id) */

-- name: find_by_reference
-- Until a charge is answered, only its operation has the reference.
SELECT user_id, payment_id AS id, processor_reference, 'PROCESSING' AS status FROM jobs
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND account = @account
UNION ALL
SELECT user_id, id, processor_reference, status::text FROM payments
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND processor = @account
