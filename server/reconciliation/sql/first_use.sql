SELECT min(applied_at) AS time FROM schema_migrations
