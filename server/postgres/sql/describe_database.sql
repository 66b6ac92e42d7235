SELECT to_regclass('schema_migrations') IS NOT NULL AS migrated,
       current_setting('server_encoding') AS encoding
