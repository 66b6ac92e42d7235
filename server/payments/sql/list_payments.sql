-- Merges the newest of each status, so that one index serves lists with and without a status.
SELECT {{payments/payment_columns}}
FROM unnest(enum_range(NULL::payment_status)) AS statuses (name),
LATERAL (
  SELECT * FROM payments
  WHERE user_id = @user_id AND status = name AND created_at >= @start_time
    AND (created_at, id) < (@before_time, @before_id) AND {{payments/payment_filters}}
  ORDER BY created_at DESC, id DESC LIMIT @count
) AS p
WHERE @status IN ('', name::text)
ORDER BY created_at DESC, id DESC LIMIT @count
