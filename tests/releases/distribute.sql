-- What `migrate --citus` of 0.1.0 and 0.2.0 did to their tables and functions.
SET LOCAL citus.multi_shard_modify_mode = sequential;
DO $$
DECLARE
  own regnamespace := quote_ident(current_schema());
BEGIN
  IF to_regclass('feeds_once_all_have_rows') IS NOT NULL THEN
    CREATE OR REPLACE VIEW feeds AS SELECT * FROM feed_heads WHERE refuse_old_release() WITH CHECK OPTION;
    DROP VIEW feeds_once_all_have_rows;
  END IF;
  ALTER TABLE refunds DROP CONSTRAINT refunds_user_id_payment_id_fkey;
  PERFORM create_distributed_table('payments', 'user_id', colocate_with => 'none');
  PERFORM create_distributed_table(oid, 'user_id', colocate_with => 'payments') FROM pg_class
  WHERE relnamespace = own
    AND (relname IN ('refunds', 'orders', 'operations', 'idempotency_keys', 'feed_heads', 'events', 'feeds') AND relkind = 'r'
         OR obj_description(oid, 'pg_class') = 'Oncepay: by user');
  PERFORM truncate_local_data_after_distributing_table(logicalrelid) FROM pg_dist_partition
  WHERE logicalrelid IN (SELECT oid FROM pg_class WHERE relnamespace = own);
  ALTER TABLE refunds ADD CONSTRAINT refunds_user_id_payment_id_fkey
    FOREIGN KEY (user_id, payment_id) REFERENCES payments (user_id, id);
  PERFORM create_distributed_function(oid, '$1', colocate_with => 'payments') FROM pg_proc
  WHERE pronamespace = own AND obj_description(oid, 'pg_proc') = 'Oncepay: by user';
END
$$;
