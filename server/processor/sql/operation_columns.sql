o.user_id, o.id AS operation_id, o.kind, o.resource_id, o.amount AS operation_amount, o.lease,
o.attempts, o.processor_reference AS operation_reference, o.bulk, o.begin_by, now()
