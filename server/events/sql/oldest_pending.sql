SELECT user_id, min(serial) AS serial FROM pending_events WHERE user_id = ANY (@users.id)
GROUP BY user_id
