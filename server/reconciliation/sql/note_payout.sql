INSERT INTO payouts AS p (failed, processor, id, cursor) VALUES (@failed, @processor, @id, '')
ON CONFLICT (processor, id) DO UPDATE SET failed = true, cursor = '' WHERE @failed AND NOT p.failed
