INSERT INTO disputes (user_id, id, updated_at, created_at, payment_id, amount, currency, reason,
                      status, inquiry, evidence_due_at, processor_reference, withdrawn_amount)
SELECT user_id, id, updated_at, updated_at, payment_id, amount, currency, reason, status, inquiry,
       evidence_due_at, processor_reference, withdrawn_amount
FROM @changed_disputes
ON CONFLICT (user_id, id) DO UPDATE
SET updated_at = excluded.updated_at, amount = excluded.amount, reason = excluded.reason,
    status = excluded.status, inquiry = excluded.inquiry, evidence_due_at = excluded.evidence_due_at,
    withdrawn_amount = excluded.withdrawn_amount
