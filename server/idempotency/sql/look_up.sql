SELECT horizon.time, k.resource_id, k.expires_at
FROM horizon
LEFT JOIN idempotency_keys k
  ON k.user_id = $2::text AND k.key_hash = $3::bytea AND k.expires_at > now()
