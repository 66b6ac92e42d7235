SELECT user_id, id, kind, resource_id, amount, lease, attempts, processor_reference, payment_id,
       processor, created_at, due_at, last_error, leased AND due_at > now()
FROM operations
WHERE $1::text IN ('', id, resource_id) AND created_at <= now() - $2::interval
ORDER BY created_at LIMIT $3::bigint
