UPDATE payouts SET cursor = CASE WHEN @has_more THEN @cursor END
WHERE processor = @processor AND id = @id AND failed = @failed
