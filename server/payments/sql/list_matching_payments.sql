SELECT {{payments/payment_columns}} FROM payments p
WHERE user_id = @user_id AND $match AND (created_at, id) < (@before_time, @before_id)
  AND {{payments/payment_filters}}
ORDER BY created_at DESC, id DESC LIMIT @count
