SELECT {{payments/refund_columns}} FROM refunds r
WHERE user_id = @user_id AND payment_id = @payment_id
  AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
