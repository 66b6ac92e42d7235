SELECT {{payments/payment_columns}} FROM payments p
WHERE user_id = @user_id AND reference = @reference AND @status IN ('', status::text)
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
