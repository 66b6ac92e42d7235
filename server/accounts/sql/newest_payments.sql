SELECT processor_reference FROM payments
WHERE processor = @name AND processor_reference <> '' AND created_at >= @since
ORDER BY created_at DESC LIMIT @count
