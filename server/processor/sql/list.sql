SELECT {{processor/operation_columns}}, o.payment_id, p.currency, o.account, o.created_at,
       o.due_at, o.last_error, o.leased AND o.due_at > now() AS being_sent
FROM operations o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
WHERE @id IN ('', o.id, o.resource_id) AND o.created_at <= now() - @older_than
ORDER BY o.created_at LIMIT @count
