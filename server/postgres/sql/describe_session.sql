SELECT to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL AS has_citus,
       current_setting('transaction_read_only') = 'off' AS writable
