SELECT {{payments/payment_columns}} FROM payments p
WHERE user_id = @user_id AND reference = @reference AND @stored_status IN ('', status::text)
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
  AND {{payments/has_status}}
ORDER BY created_at DESC, id DESC LIMIT @count
