-- name: advance_backfill
UPDATE schema_backfills SET cursor = @cursor WHERE name = @name

-- name: begin_migration
SELECT set_config('oncepay.earlier_relations', coalesce(array_agg(oid), '{}')::text, true)
FROM pg_class WHERE relnamespace = quote_ident(current_schema())::regnamespace;
CREATE TABLE IF NOT EXISTS schema_migrations (
  name text PRIMARY KEY,
  checksum bytea NOT NULL,
  applied_at timestamptz NOT NULL DEFAULT now()
);
-- A transaction that also changes a foreign key may use only one connection to each worker.
SET LOCAL citus.multi_shard_modify_mode = sequential;

-- name: distribute
SET LOCAL lock_timeout = 0;
SET LOCAL statement_timeout = 0;
-- A transaction that also changes a foreign key may use only one connection to each worker.
SET LOCAL citus.multi_shard_modify_mode = sequential;
DO $$
DECLARE
  name regclass;
BEGIN
  IF EXISTS (SELECT 1 FROM pg_dist_partition WHERE logicalrelid = 'payments'::regclass) THEN
    RETURN;
  END IF;
  -- It cannot join a local table to a distributed one, even for a moment.
  ALTER TABLE refunds DROP CONSTRAINT refunds_user_id_payment_id_fkey;
  FOREACH name IN ARRAY '{payments,refunds,orders,idempotency_keys,feed_heads,events}'::regclass[]
  LOOP
    PERFORM create_distributed_table(name, 'user_id', colocate_with =>
      CASE name WHEN 'payments'::regclass THEN 'none' ELSE 'payments' END);
    PERFORM truncate_local_data_after_distributing_table(name);
  END LOOP;
  ALTER TABLE refunds ADD CONSTRAINT refunds_user_id_payment_id_fkey
    FOREIGN KEY (user_id, payment_id) REFERENCES payments (user_id, id);
END
$$;
{{postgres/distribute_new_tables}}

-- name: make_insert_payments
-- It runs on the worker of `any_user`, inserts the rows of each payment whose key is free, and returns
-- their positions. payments/writes.sql makes those rows. Citus keeps the plan of an insert only if it
-- names each value, so the function is made anew from the tables after every migration.
EXECUTE (
  SELECT format($function$
    CREATE OR REPLACE FUNCTION insert_payments(any_user text, schema_name text, packed text)
    RETURNS text LANGUAGE plpgsql AS $body$
    DECLARE
      given jsonb;
      new_idempotency_keys record;
      new_payments record;
      new_pending_events record;
      new_jobs record;
      new_attempts record;
      positions text := '';
    BEGIN
      PERFORM set_config('search_path', schema_name, true);
      FOR given IN SELECT jsonb_array_elements(packed::jsonb) LOOP
        %s
        positions := positions || ' ' || (given ->> 'position');
      END LOOP;
      RETURN positions;
    END $body$;
    COMMENT ON FUNCTION insert_payments IS 'Oncepay: by user'$function$,
    string_agg(format($insert$
      IF given -> %1$L <> 'null' THEN
        new_%1$s := jsonb_populate_record(NULL::%1$I, given -> %1$L);
        INSERT INTO %1$I VALUES (%2$s) %3$s;
      END IF;$insert$, target, fields, CASE WHEN rank = 1 THEN 'ON CONFLICT DO NOTHING; CONTINUE WHEN NOT FOUND' END),
      '' ORDER BY rank))
  FROM unnest('{idempotency_keys,payments,pending_events,jobs,attempts}'::text[]) WITH ORDINALITY AS targets (target, rank),
       LATERAL (SELECT string_agg(format('new_%s.%I', target, attname), ', ' ORDER BY attnum) AS fields
                FROM pg_attribute WHERE attrelid = target::regclass AND attnum > 0 AND NOT attisdropped) AS columns)

-- name: distribute_new_tables
-- Once payments is distributed, so is every table and function that a migration has marked for it.
DO $$
DECLARE
  own regnamespace := quote_ident(current_schema());
  name regclass;
  routine regprocedure;
BEGIN
  IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
    RETURN;
  ELSIF 'payments'::regclass NOT IN (SELECT logicalrelid FROM pg_dist_partition) THEN
    RETURN;
  END IF;
  FOR name IN
    SELECT oid FROM pg_class
    WHERE relnamespace = own AND obj_description(oid, 'pg_class') = 'Oncepay: by user'
      AND oid NOT IN (SELECT logicalrelid FROM pg_dist_partition)
    ORDER BY oid
  LOOP
    PERFORM create_distributed_table(name, 'user_id', colocate_with => 'payments');
    PERFORM truncate_local_data_after_distributing_table(name);
  END LOOP;
  IF to_regclass('jobs') IS NOT NULL THEN
    {{postgres/make_insert_payments}};
  END IF;
  FOR routine IN
    SELECT oid FROM pg_proc
    WHERE pronamespace = own AND obj_description(oid, 'pg_proc') = 'Oncepay: by user'
  LOOP
    PERFORM create_distributed_function(routine, '$1', colocate_with => 'payments');
  END LOOP;
END
$$;

-- name: end_migration
-- Whoever may use idempotency_keys may use what the migration has made, since the role that serves
-- is often not the one that migrates.
DO $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format('GRANT %s ON %s TO %s', privilege_type, made.oid::regclass,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class made, pg_class model,
         aclexplode(coalesce(model.relacl, acldefault('r', model.relowner)))
    WHERE made.relnamespace = model.relnamespace AND model.oid = 'idempotency_keys'::regclass
      AND made.oid <> ALL (current_setting('oncepay.earlier_relations')::oid[])
      AND grantee <> made.relowner
      AND (made.relkind IN ('r', 'p', 'v')
           OR made.relkind = 'S' AND privilege_type IN ('SELECT', 'UPDATE'))
  LOOP
    EXECUTE statement;
  END LOOP;
END
$$;
{{postgres/distribute_new_tables}}

-- name: list_migrations
SELECT name, checksum FROM schema_migrations

-- name: lock_migrations
-- The number spells "oncepay". The keepalives free the lock of a migrator whose machine has died.
SELECT pg_try_advisory_xact_lock(x'6f6e6365706179'::bigint) AS locked,
       set_config('tcp_keepalives_idle', '5', true), set_config('tcp_keepalives_interval', '1', true)

-- name: record_migration
INSERT INTO schema_migrations (name, checksum) VALUES (@name, @checksum)

-- name: resume_backfill
INSERT INTO schema_backfills AS b (name, cursor) VALUES (@name, '')
ON CONFLICT (name) DO UPDATE SET cursor = b.cursor
RETURNING cursor
