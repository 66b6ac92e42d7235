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
  FOR routine IN
    SELECT oid FROM pg_proc
    WHERE pronamespace = own AND obj_description(oid, 'pg_proc') = 'Oncepay: by user'
  LOOP
    PERFORM create_distributed_function(routine, '$1', colocate_with => 'payments');
  END LOOP;
END
$$;
