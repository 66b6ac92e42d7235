SELECT count(*) FROM webhook_endpoints WHERE signing_key_id <> ALL (@keys.id)
