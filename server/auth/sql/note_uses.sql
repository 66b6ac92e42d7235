UPDATE api_keys SET last_used_at = now()
WHERE id IN (SELECT id FROM api_keys WHERE id = ANY (@used.id) FOR UPDATE SKIP LOCKED)
