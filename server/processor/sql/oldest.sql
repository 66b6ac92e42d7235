SELECT now(), coalesce(min(created_at), now()) AS oldest FROM operations
