SELECT {{processor/operation_columns}}, payment_id, processor, created_at, due_at, last_error,
       leased AND due_at > now() AS being_sent
FROM operations o
WHERE @id IN ('', id, resource_id) AND created_at <= now() - @older_than
ORDER BY created_at LIMIT @count
