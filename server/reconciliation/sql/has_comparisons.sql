SELECT EXISTS (SELECT FROM comparisons WHERE processor = @processor)
