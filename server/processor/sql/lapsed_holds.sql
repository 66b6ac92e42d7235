-- Newest first, so that holds which the processor keeps for longer hide no other.
SELECT user_id, id FROM payments
WHERE status = 'AUTHORIZED' AND capture_expires_at <= now() AND processor = @processor
ORDER BY capture_expires_at DESC LIMIT 500
