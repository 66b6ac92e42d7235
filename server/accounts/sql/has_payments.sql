SELECT EXISTS (SELECT FROM payments WHERE processor = @name)
