-- name: payment_columns
p.id, p.amount, p.currency, p.description, p.metadata, p.reference, p.status, p.captured_amount,
p.refunded_amount, p.pending_refund_amount, p.failure_code, p.processor, p.processor_reference,
p.created_at, p.updated_at, p.manual_capture, p.payment_method, p.customer, p.disputed_amount,
p.failure_message, p.return_url, p.off_session, p.action_url, p.action_expires_at, p.captured_at,
p.capture_expires_at, p.charge_expires_at, p.redacted_at, p.account, p.authorizes_first, p.failure_advice,
p.attempts, p.fallbacks, p.hosted_page, p.action_timeout, p.payer, p.save_payment_method, p.verify_only,
p.page_reference, p.saved_method, p.method_type, p.method_brand, p.method_last4, p.method_expiry_month,
p.method_expiry_year

-- name: refund_columns
r.id, r.payment_id, r.amount, r.currency, r.reference, r.status, r.created_at, r.updated_at,
r.failure_code, r.failure_message, r.external, r.processor_reference, r.reason, r.metadata, r.actor

-- name: dispute_columns
d.id, d.payment_id, d.amount, d.currency, d.reason, d.status, d.inquiry, d.evidence_due_at,
d.withdrawn_amount, d.processor_reference, d.created_at, d.updated_at

-- name: method_columns
m.id, m.payer, m.account, m.summary, m.created_at, m.updated_at

-- name: operation_columns
j.user_id, j.subject, j.operation_id, j.action, j.amount AS operation_amount, j.is_preparing, j.due_at,
j.tries, j.begin_by, j.processor_reference AS operation_reference, j.account AS operation_account,
j.created_at AS operation_created_at, j.priority

-- name: account_of_payment
coalesce(p.account, p.processor)

-- name: passes_account_filter
-- An empty one passes all. The subquery asks that once, and not for each of a million rows.
((SELECT @account = '') OR @account = {{payments/account_of_payment}})

-- name: is_at_account
-- For a row that has a `payment_id`.
EXISTS (SELECT 1 FROM payments p
        WHERE p.user_id = @user_id AND p.id = payment_id AND {{payments/account_of_payment}} = @account)

-- name: payment_holders
SELECT position, p.id
FROM @wanted JOIN payments p ON p.user_id = wanted.user_id AND p.reference = wanted.id
WHERE status NOT IN ('FAILED', 'CANCELED')
      /*citus AND p.user_id = ANY (@wanted.user_id) */

-- name: refund_holders
SELECT position, r.id
FROM @wanted JOIN refunds r ON r.user_id = wanted.user_id AND r.reference = wanted.id
WHERE status <> 'FAILED'
      /*citus AND r.user_id = ANY (@wanted.user_id) */
