SELECT least(min(due_at), now()) AS time FROM operations
