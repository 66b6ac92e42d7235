UPDATE idempotency_keys k
SET request = erased.request, erased_fields = erased.erased_fields, answer = erased.answer
FROM @erased WHERE k.user_id = @user_id AND k.key_hash = erased.key_hash AND k.key_hash = ANY (@erased.key_hash)
