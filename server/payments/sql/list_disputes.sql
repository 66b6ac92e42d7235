SELECT {{payments/dispute_columns}} FROM disputes d
WHERE user_id = @user_id AND @payment_id IN ('', payment_id) AND @status IN ('', status)
  AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
