-- Once payments is distributed, so is every table that a migration has marked for it.
DO $$
DECLARE
  name regclass;
BEGIN
  IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
    RETURN;
  END IF;
  FOR name IN
    SELECT oid FROM pg_class
    WHERE relnamespace = quote_ident(current_schema())::regnamespace
      AND obj_description(oid, 'pg_class') = 'Oncepay: by user'
      AND oid NOT IN (SELECT logicalrelid FROM pg_dist_partition)
      AND 'payments'::regclass IN (SELECT logicalrelid FROM pg_dist_partition)
    ORDER BY oid
  LOOP
    PERFORM create_distributed_table(name, 'user_id', colocate_with => 'payments');
    PERFORM truncate_local_data_after_distributing_table(name);
  END LOOP;
END
$$;
