-- The page ends with the event that fills its bytes.
SELECT sequence, type, created_at, resource, related_payment
FROM (
  SELECT *, sum(length(resource) + coalesce(length(related_payment), 0))
              OVER (ORDER BY sequence ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
  FROM events
  WHERE user_id = @user_id AND sequence > @after AND sequence <= @after + @count
) AS page
WHERE coalesce(bytes_before, 0) < @bytes
ORDER BY sequence
