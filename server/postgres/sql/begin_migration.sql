SELECT set_config('oncepay.earlier_relations', coalesce(array_agg(oid), '{}')::text, true)
FROM pg_class WHERE relnamespace = quote_ident(current_schema())::regnamespace;
CREATE TABLE IF NOT EXISTS schema_migrations (
  name text PRIMARY KEY,
  checksum bytea NOT NULL,
  applied_at timestamptz NOT NULL DEFAULT now()
);
-- A transaction that also changes a foreign key may use only one connection to each worker.
SET LOCAL citus.multi_shard_modify_mode = sequential;
