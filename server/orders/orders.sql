-- name: create
WITH {{idempotency/claim}},
inserted AS (
  INSERT INTO orders (created_at, quantity, user_id, id, item)
  SELECT now, quantity, user_id, id, item FROM @new_orders, horizon
  WHERE position NOT IN (SELECT position FROM lost)
)
{{idempotency/claim_result}}

-- name: get
SELECT item, quantity, created_at FROM orders WHERE user_id = @user_id AND id = @id
