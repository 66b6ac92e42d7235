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
