-- Stores `new_events (now, user_id, type, resource, related_payment, position)`, to number later.
appended AS (
  INSERT INTO pending_events (created_at, serial, user_id, type, resource, related_payment)
  SELECT now, (SELECT nextval('event_serial')) + position, user_id, type, resource,
         related_payment
  FROM new_events
)
