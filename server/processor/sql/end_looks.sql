-- `backoff` is NULL for a look that succeeded. One that has been asked for meanwhile comes again.
-- Only the locking read sees that if it has just happened, so the update takes it from there.
WITH ended AS MATERIALIZED (
  SELECT l.user_id, l.payment_id, backoff, wanted_again, backoff IS NULL AND NOT wanted_again AS is_done
  FROM @reports JOIN looks l USING (user_id, payment_id, lease)
  ORDER BY l.user_id, l.payment_id FOR UPDATE OF l
),
deleted AS (
  DELETE FROM looks l USING ended e
  WHERE l.user_id = e.user_id AND l.payment_id = e.payment_id AND is_done
)
UPDATE looks l
SET lease = NULL, attempts = CASE WHEN backoff IS NULL THEN 0 ELSE attempts END,
    due_at = now() + CASE WHEN e.wanted_again THEN interval '250 ms' ELSE backoff END
FROM ended e
WHERE l.user_id = e.user_id AND l.payment_id = e.payment_id AND NOT is_done
