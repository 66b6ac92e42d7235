SET LOCAL lock_timeout = 0;
SET LOCAL statement_timeout = 0;
-- A transaction that also changes a foreign key may use only one connection to each worker.
SET LOCAL citus.multi_shard_modify_mode = sequential;
DO $$
DECLARE
  name regclass;
BEGIN
  IF EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'payments'::regclass) THEN
    RETURN;
  END IF;
  -- It cannot join a local table to a distributed one, even for a moment.
  ALTER TABLE refunds DROP CONSTRAINT refunds_user_id_payment_id_fkey;
  FOREACH name IN ARRAY '{payments,refunds,orders,operations,idempotency_keys,feed_heads,events}'::regclass[]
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
