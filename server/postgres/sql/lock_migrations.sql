-- The number spells "oncepay". The keepalives free the lock of a migrator whose machine has died.
SELECT pg_try_advisory_xact_lock(x'6f6e6365706179'::bigint) AS locked,
       set_config('tcp_keepalives_idle', '5', true), set_config('tcp_keepalives_interval', '1', true)
