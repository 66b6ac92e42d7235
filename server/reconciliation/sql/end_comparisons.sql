-- One that has been asked for again meanwhile stays. What was found before and is no longer so goes.
WITH ended AS (
  DELETE FROM comparisons c USING @done
  WHERE processor = @processor AND c.user_id = done.user_id AND c.payment_id = done.payment_id
    AND c.wanted_at = done.wanted_at
)
DELETE FROM discrepancies
WHERE closed_at IS NULL AND processor = @processor AND payment_id = ANY (@done.payment_id)
  AND kind IN ('unknown_money', 'missing_money', 'different_amount') AND id <> ALL (@found.id)
