-- name: get_payment
SELECT {{payments/payment_columns}} FROM payments p WHERE user_id = @user_id AND id = @id

-- name: get_refund
SELECT {{payments/refund_columns}} FROM refunds r WHERE user_id = @user_id AND id = @id

-- name: get_dispute
SELECT {{payments/dispute_columns}} FROM disputes d WHERE user_id = @user_id AND id = @id

-- name: of_payment
-- What the lists of refunds and of disputes share. The two slots select one payment's and one account's, or all.
WHERE user_id = @user_id AND $match AND $counts AND coalesce(@status IN ('', status::text), false)
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: list_refunds
SELECT {{payments/refund_columns}} FROM refunds r
{{payments/of_payment}}

-- name: list_disputes
SELECT {{payments/dispute_columns}} FROM disputes d
{{payments/of_payment}}

-- name: ended_waits
-- A full join is always planned with a hash, whereas another may become a quadratic loop.
WITH found AS MATERIALIZED (
  SELECT position, {{payments/payment_columns}}
  FROM @waits JOIN payments p ON p.user_id = waits.user_id AND p.id = waits.subject
  WHERE goal <> 'refund_settled' /*citus AND p.user_id = ANY (@waits.user_id) */
),
refunding AS MATERIALIZED (
  SELECT position FROM @waits JOIN refunds r ON r.user_id = waits.user_id AND r.id = waits.subject
  WHERE goal = 'refund_settled' AND status = 'PROCESSING' /*citus AND r.user_id = ANY (@waits.user_id) */
)
SELECT * FROM @waits FULL JOIN found USING (position)
WHERE CASE status WHEN 'PROCESSING' THEN false WHEN 'REQUIRES_ACTION' THEN goal = 'settled'
                  ELSE position NOT IN (SELECT position FROM refunding) END
