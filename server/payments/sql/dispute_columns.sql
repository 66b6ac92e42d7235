d.id, d.payment_id, d.amount, d.currency, d.reason, d.status, d.inquiry, d.evidence_due_at,
d.withdrawn_amount, d.processor_reference, d.created_at, d.updated_at
