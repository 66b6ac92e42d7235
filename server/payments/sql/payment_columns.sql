p.id, p.amount, p.currency, p.description, p.metadata, p.reference, p.status, p.captured_amount,
p.refunded_amount, p.pending_refund_amount, p.failure_code, p.processor, p.processor_reference,
p.created_at, p.updated_at, p.manual_capture, p.payment_method, p.customer, p.disputed_amount,
p.failure_message, p.return_url, p.off_session, p.action_url, p.action_expires_at, p.captured_at,
p.capture_expires_at, p.charge_expires_at, p.redacted_at
