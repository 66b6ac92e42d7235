SELECT count(*) FROM payments
WHERE user_id = @user_id AND @status IN ('', status::text)
  AND created_at >= @start_time AND created_at < @end_time
