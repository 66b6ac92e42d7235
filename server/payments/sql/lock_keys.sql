-- The coalesce keeps the planner from going through all of the user's keys.
SELECT key_hash, resource_id, request, erased_fields, answer FROM idempotency_keys
WHERE resource_id = ANY (ARRAY(SELECT id FROM refunds WHERE user_id = @user_id AND payment_id = @id) || @id)
  AND resource_id <> '' AND coalesce(user_id = @user_id AND key_hash > @after, false)
  /*citus AND user_id = @user_id */
ORDER BY key_hash LIMIT @count FOR UPDATE
