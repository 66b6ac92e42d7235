SELECT count(*) FROM payments
WHERE user_id = @user_id
  AND status = ANY (coalesce(string_to_array(nullif(@status, ''), ',')::payment_status[],
                             enum_range(NULL::payment_status)))
  AND created_at >= @start_time AND created_at < @end_time
