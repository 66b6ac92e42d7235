INSERT INTO schema_migrations (name, checksum) VALUES ($1::text, $2::bytea)
