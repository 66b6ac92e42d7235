WITH {{idempotency/horizon}}
SELECT horizon.time AS horizon, k.user_id IS NOT NULL AS is_live, k.resource_id, k.request, k.answer,
       k.erased_fields, k.created_at, k.expires_at
FROM horizon
LEFT JOIN idempotency_keys k
  ON k.user_id = @user_id AND k.key_hash = @key_hash AND k.expires_at > now()
