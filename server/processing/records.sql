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

-- name: has_reference
processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''

-- name: find_by_reference
-- Until a charge is answered, only its operation has the reference.
SELECT * FROM (
  SELECT user_id, subject AS id, account, processor_reference AS reference, 'PROCESSING' AS status, true AS counts,
         true AS is_of_job
  FROM jobs WHERE {{processing/has_reference}} AND due_at IS NOT NULL AND action <> 'refund'
  UNION ALL
  SELECT user_id, id, {{payments/account_of_payment}}, processor_reference, status::text, true, false
  FROM payments p WHERE {{processing/has_reference}} AND NOT authorizes_first
  UNION ALL
  SELECT user_id, id, account, processor_reference, status, was_chosen, false
  FROM attempts WHERE {{processing/has_reference}}
  UNION ALL
  SELECT user_id, id, account, id, status, was_chosen, false FROM attempts WHERE id = ANY (@wanted.reference)
) AS found
WHERE @account IN ('', account)
