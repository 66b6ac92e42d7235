-- $local is true behind a pooler, where these must be made again in every transaction.
SELECT set_config(name, value, $local)
FROM (VALUES
  -- A batch cannot skip a locked row, so it gives up soon and is split.
  ('lock_timeout', '50ms'),
  -- These end the work, and free the locks, of a replica that has gone silent.
  ('statement_timeout', '5s'),
  ('idle_in_transaction_session_timeout', '5s'),
  -- What statements and the parsing of their results assume, whatever the database's defaults.
  ('default_transaction_isolation', 'read committed'),
  ('client_min_messages', 'warning'),
  ('DateStyle', 'ISO'),
  ('TimeZone', 'UTC'),
  ('bytea_output', 'hex'),
  ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
  -- Planning a batch costs more than running a small one. Citus cannot run a generic plan of it.
  ('jit', 'off'),
  ('plan_cache_mode', CASE WHEN to_regclass('pg_dist_partition') IS NULL
                           THEN 'force_generic_plan' ELSE 'force_custom_plan' END)
) AS settings (name, value)
