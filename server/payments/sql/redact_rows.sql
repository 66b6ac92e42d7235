WITH of_refunds AS (
  UPDATE refunds SET reason = '', metadata = NULL, failure_message = ''
  WHERE user_id = @user_id AND payment_id = @id
),
-- A replica that is retrying an endpoint holds its events in memory. This makes it read them again.
fenced AS (
  UPDATE webhook_endpoints SET lease = lease + 1 WHERE user_id = @user_id AND failures > 0
)
UPDATE payments
SET description = '', metadata = NULL, customer = '', payment_method = '', return_url = '',
    failure_message = '', redacted_at = @now, updated_at = @now
WHERE user_id = @user_id AND id = @id
