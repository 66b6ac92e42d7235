-- name: get_method
SELECT {{payments/method_columns}} FROM saved_methods m
WHERE user_id = @user_id AND id = @id AND payer IS NOT NULL

-- name: list_methods
SELECT {{payments/method_columns}} FROM saved_methods m
WHERE user_id = @user_id AND $match AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: read_kept_methods
SELECT position, m.customer, m.token, {{payments/method_columns}} FROM @wanted JOIN saved_methods m USING (user_id, id)
/*citus WHERE m.user_id = ANY (@wanted.user_id) */

-- name: methods_with_tokens
SELECT user_id, id FROM saved_methods WHERE token = ANY (@wanted.token) AND account = @account AND payer IS NOT NULL

-- name: keep_method
-- A processor may give the same token again for the same card. It is saved anew only if it has never
-- been live, or was deleted before this approval. Citus takes no parameter after ON CONFLICT.
INSERT INTO saved_methods AS m (user_id, customer, token, @kept.columns)
SELECT user_id, customer, token, @kept.columns FROM @kept
ON CONFLICT (user_id, id) DO UPDATE SET @kept.assignments WHERE m.payer IS NULL AND excluded.payer IS NOT NULL
  AND (m.updated_at = m.created_at OR m.updated_at <= excluded.created_at)
RETURNING 1

-- name: describe_method
UPDATE saved_methods m SET summary = @summary::jsonb, updated_at = now()
WHERE user_id = @user_id AND id = @id AND payer IS NOT NULL AND summary IS DISTINCT FROM @summary::jsonb
RETURNING {{payments/method_columns}}

-- name: delete_method
UPDATE saved_methods m SET payer = NULL, summary = NULL, updated_at = now()
WHERE user_id = @user_id AND id = @id AND payer IS NOT NULL
RETURNING {{payments/method_columns}}

-- name: erase_method_events
UPDATE $table SET resource = @resource WHERE user_id = @user_id AND payment_id = @id

-- name: write_method_event
WITH changes AS (SELECT now(), *, NULL::bytea AS related_payment FROM @changes), {{payments/new_events}}
INSERT INTO pending_events ({{payments/event_columns}}) SELECT {{payments/event_columns}} FROM new_events
