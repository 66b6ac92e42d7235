WITH new_events AS (
  SELECT user_id, event_type AS type, resource, related_payment, position FROM @step_events
),
{{events/append}}
SELECT 1
