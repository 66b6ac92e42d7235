-- The page ends with the event that fills its bytes.
SELECT sequence, type, created_at, resource
FROM (
  SELECT *, sum(length(resource)) OVER (ORDER BY sequence) - length(resource) AS bytes_before
  FROM events
  WHERE user_id = @user_id AND sequence > @after AND sequence <= @after + @count
) AS page
WHERE bytes_before < @bytes
ORDER BY sequence
