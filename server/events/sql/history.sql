SELECT sequence, type, created_at, resource, related_payment FROM events
WHERE user_id = @user_id AND {{events/payment_of_event}} = convert_to(@payment_id, 'UTF8')
  AND sequence > @after
ORDER BY sequence LIMIT @count
