-- Spills some megabytes beside the payments. The heartbeat's update needs no new page, so it
-- passes on a full disk.
SELECT set_config('work_mem', '64kB', true),
       set_config('temp_tablespaces', coalesce(quote_ident(spcname), ''), true)
FROM pg_class c LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
WHERE c.oid = 'payments'::regclass;
SELECT count(*) FROM generate_series(1, 200000)
