SELECT user_id, payment_id, wanted_at FROM comparisons
WHERE processor = @processor AND (user_id, payment_id) > (@user_id, @payment_id)
ORDER BY user_id, payment_id LIMIT @count
