-- name: hold_feed
-- The lock makes the sequencer pass over this feed, rather than wait for the events that are erased.
SELECT 1 FROM feed_heads WHERE user_id = @user_id FOR UPDATE

-- name: fence_endpoints
-- A replica that is retrying an endpoint holds its events in memory. This makes it read them again.
UPDATE webhook_endpoints SET version = version + 1 WHERE user_id = @user_id AND failures > 0

-- name: begin_redaction
WITH head AS MATERIALIZED ({{payments/hold_feed}})
SELECT (SELECT count(*) FROM head) AS heads,
       EXISTS (SELECT 1 FROM refunds WHERE user_id = @user_id AND payment_id = @id AND status = 'PROCESSING')
         AS has_processing_refund

-- name: redact_rows
WITH of_refunds AS (
  UPDATE refunds SET reason = '', metadata = NULL, failure_message = ''
  WHERE user_id = @user_id AND payment_id = @id
),
fenced AS ({{payments/fence_endpoints}})
UPDATE payments
SET description = '', metadata = NULL, customer = '', payment_method = '', return_url = '',
    failure_message = '', fallbacks = NULL, payer = NULL, saved_method = NULL, method_type = NULL,
    method_brand = NULL, method_last4 = NULL, method_expiry_month = NULL, method_expiry_year = NULL,
    attempts = (SELECT jsonb_agg(attempt - '{payment_method,customer,failure_message}'::text[] ORDER BY n)
                FROM jsonb_array_elements(attempts) WITH ORDINALITY AS listed (attempt, n)),
    redacted_at = @now, updated_at = @now
WHERE user_id = @user_id AND id = @id

-- name: lock_events
SELECT $number AS number, type, resource, related_payment FROM $table
WHERE user_id = @user_id AND payment_id = @id AND $number > @after
ORDER BY $number LIMIT @count FOR UPDATE

-- name: redact_events
UPDATE $table e SET resource = erased.resource, related_payment = erased.related_payment
FROM @erased WHERE e.user_id = @user_id AND e.$number = erased.number AND e.$number = ANY (@erased.number)

-- name: lock_keys
-- The coalesce keeps the planner from going through all of the user's keys.
SELECT created_at, key_hash, resource_id, request, erased_fields, answer FROM idempotency_keys
WHERE resource_id = ANY (ARRAY(SELECT id FROM refunds WHERE user_id = @user_id AND payment_id = @id) || @id)
  AND resource_id <> '' AND coalesce(user_id = @user_id AND key_hash > @after, false)
  /*citus AND user_id = @user_id */
ORDER BY key_hash LIMIT @count FOR UPDATE

-- name: redact_keys
UPDATE idempotency_keys k
SET request = erased.request, erased_fields = erased.erased_fields, answer = erased.answer
FROM @erased WHERE k.user_id = @user_id AND k.key_hash = erased.key_hash AND k.key_hash = ANY (@erased.key_hash)
