SELECT now(), coalesce(min(created_at), now()) FROM operations
