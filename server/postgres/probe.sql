-- name: later_release
SELECT version FROM oldest_release
WHERE string_to_array(version, '.')::int[] > string_to_array(@version, '.')::int[]

-- name: loses_commits
-- Just after start-up, these let a commit return before the synchronous standby has it.
SELECT current_setting('server_version') AS version, needed
FROM (VALUES (0, 150013, '15.13'), (160000, 160009, '16.9'), (170000, 170005, '17.5')) AS v (first, mended, needed)
WHERE current_setting('server_version_num')::int BETWEEN first AND mended - 1
  AND current_setting('synchronous_standby_names') <> ''

-- name: unsafe_settings
SELECT name, current_setting(name) AS setting FROM unnest(ARRAY['fsync', 'full_page_writes']) AS name
WHERE current_setting(name) = 'off'
UNION ALL
SELECT relname, 'UNLOGGED' FROM pg_class
WHERE relpersistence = 'u' AND oid IN (
  SELECT to_regclass(name)::oid
  FROM unnest('{idempotency_keys,key_lifetimes,payments,refunds,orders,jobs,pending_events,feed_heads,events}'::text[]) AS name)

-- name: unusable_tables
SELECT name, CASE WHEN to_regclass(name) IS NULL THEN 'is gone'
                  WHEN row_security_active(name) THEN 'has a row security policy'
                  ELSE 'lacks the privilege ' || privilege END AS problem
FROM (VALUES ('idempotency_keys', 'SELECT,INSERT,UPDATE,DELETE'),
             ('key_lifetimes', 'SELECT,INSERT,UPDATE'), ('payments', 'SELECT,INSERT,UPDATE'),
             ('jobs', 'SELECT,INSERT,UPDATE,DELETE'), ('feed_heads', 'SELECT,INSERT,UPDATE'),
             ('pending_events', 'SELECT,INSERT,DELETE'),
             ('events', 'SELECT,INSERT'), ('api_keys', CASE WHEN @needs_api_keys THEN 'SELECT' END)) AS needed (name, privileges),
     unnest(string_to_array(privileges, ',')) AS privilege
WHERE CASE WHEN to_regclass(name) IS NULL THEN true
           ELSE row_security_active(name) OR NOT has_table_privilege(name, privilege) END
LIMIT 1

-- name: find_faults
SELECT 'release' AS fault, version AS name, NULL AS detail FROM ({{postgres/later_release}}) AS r
UNION ALL SELECT 'postgres', version, needed FROM ({{postgres/loses_commits}}) AS p
UNION ALL SELECT 'setting', name, setting FROM ({{postgres/unsafe_settings}}) AS s
UNION ALL SELECT 'table', name, problem FROM ({{postgres/unusable_tables}}) AS t

-- name: lock_tables
-- Takes the locks that a call takes, and writes nothing.
WITH keys AS (DELETE FROM idempotency_keys WHERE false),
     lifetimes AS (UPDATE key_lifetimes SET ttl = ttl WHERE false),
     paid AS (UPDATE payments SET amount = amount WHERE false),
     owed AS (DELETE FROM jobs WHERE false)
DELETE FROM pending_events WHERE false

-- name: claim_disk_space
-- Spills some megabytes beside the payments. The heartbeat's update needs no new page, so it
-- passes on a full disk.
SELECT set_config('work_mem', '64kB', true),
       set_config('temp_tablespaces', coalesce(quote_ident(spcname), ''), true)
FROM pg_class c LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
WHERE c.oid = 'payments'::regclass;
SELECT count(*) FROM generate_series(1, 200000)

-- name: heartbeat
WITH forgotten AS (
  DELETE FROM replicas WHERE id IN (
    SELECT id FROM replicas WHERE seen_at < now() - interval '1 hour' AND id <> @id
    FOR UPDATE SKIP LOCKED)
)
INSERT INTO replicas (seen_at, id, version) VALUES (now(), @id, @version)
ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at
