r.id, r.payment_id, r.amount, r.currency, r.reference, r.status, r.created_at, r.updated_at,
r.failure_code, r.failure_message, r.external, r.processor_reference, r.reason, r.metadata, r.actor
