SELECT s.*,
       (SELECT min(id) FROM refunds r WHERE r.user_id = @user_id AND r.payment_id = s.payment_id
                                        AND r.processor_reference = s.processor_reference
                                        AND r.processor_reference <> '') AS refund_id,
       (SELECT min(id) FROM disputes d WHERE d.user_id = @user_id AND d.payment_id = s.payment_id
                                         AND d.processor_reference = s.processor_reference) AS dispute_id
FROM settlements s
WHERE user_id = @user_id AND $match
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
