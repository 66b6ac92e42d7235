-- name: settings
-- $local is true behind a pooler, where these must be made again in every transaction.
SELECT count(set_config(name, value, $local))
FROM (VALUES
  ('search_path', $schema),
  -- Never weaker than on, whatever the database's own setting is or becomes. NULL goes back to that.
  ('synchronous_commit', CASE set_config('synchronous_commit', NULL, $local)
                         WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END),
  -- A policy that hid a key's row would let it pay again. This makes that an error.
  ('row_security', 'off'),
  -- A batch cannot skip a locked row, so it gives up soon and is split.
  ('lock_timeout', '50ms'),
  -- These end the work, and free the locks, of a replica that has gone silent.
  ('statement_timeout', '5s'),
  ('idle_in_transaction_session_timeout', '5s'),
  -- And this, that of a read which has been given up. Windows cannot do it.
  ('client_connection_check_interval', CASE WHEN version() !~* 'windows|visual c|mingw' THEN '250ms' END),
  -- What statements and the parsing of their results assume, whatever the database's defaults.
  ('idle_session_timeout', '0'),
  ('transaction_timeout', '0'),
  ('default_transaction_isolation', 'read committed'),
  ('client_min_messages', 'warning'),
  ('standard_conforming_strings', 'on'),
  ('DateStyle', 'ISO'),
  ('TimeZone', 'UTC'),
  ('bytea_output', 'hex'),
  -- Planning a batch costs more than running a small one. Citus cannot run a generic plan of it.
  ('jit', 'off'),
  -- One user's count must not take every core.
  ('max_parallel_workers_per_gather', '0'),
  -- Otherwise Citus lets one statement at a time change a shard. lock_timeout ends any deadlock.
  ('citus.enable_deadlock_prevention', 'off'),
  -- Otherwise it opens and closes up to 16 connections to each worker for one statement.
  ('citus.max_adaptive_executor_pool_size', '1'),
  ('plan_cache_mode', CASE WHEN to_regclass('pg_catalog.pg_dist_partition') IS NULL
                           THEN 'force_generic_plan' ELSE 'force_custom_plan' END)
) AS settings (name, value)
-- Older versions of PostgreSQL lack some.
WHERE value IS NOT NULL AND current_setting(name, true) IS NOT NULL

-- name: describe_session
SELECT to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL AS has_citus,
       current_setting('transaction_read_only') = 'off' AS writable

-- name: find_schema
WITH ours AS (
  SELECT quote_ident(nspname) AS name, nspname = ANY (current_schemas(false)) AS is_on_path,
         has_table_privilege(c.oid, 'INSERT') AS is_writable
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE relname = 'key_lifetimes'
)
SELECT current_setting('server_encoding') AS encoding,
       count(*) FILTER (WHERE is_on_path) AS count_on_path,
       string_agg(name, ', ') FILTER (WHERE is_on_path) AS on_path,
       -- Tables that this role cannot write are another deployment's.
       string_agg(name, ', ') FILTER (WHERE is_writable) AS elsewhere,
       (SELECT source IN ('client', 'session') FROM pg_settings WHERE name = 'search_path') AS path_is_given,
       quote_ident(current_schema()) AS first,
       (SELECT string_agg(relname, ', ' ORDER BY relname) FROM pg_class
        WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
          AND relname IN ('schema_migrations', 'api_keys', 'idempotency_keys', 'payments',
                          'refunds', 'orders', 'feeds', 'events', 'operations')) AS clashes
FROM ours

-- name: node_of_user
(SELECT min(groupid) FROM pg_dist_placement
 WHERE shardid = (SELECT get_shard_id_for_distribution_column('payments', users.id)))

-- name: nodes_of_users
SELECT position, {{postgres/node_of_user}} AS node FROM @users
