SELECT name, CASE WHEN to_regclass(name) IS NULL THEN 'is gone'
                  WHEN row_security_active(name) THEN 'has a row security policy'
                  ELSE 'lacks the privilege ' || privilege END AS problem
FROM (VALUES ('idempotency_keys', 'SELECT,INSERT,UPDATE,DELETE'),
             ('key_lifetimes', 'SELECT,INSERT,UPDATE'), ('payments', 'SELECT,INSERT,UPDATE'),
             ('operations', 'SELECT,INSERT,UPDATE,DELETE'), ('feed_heads', 'SELECT,INSERT,UPDATE'),
             ('pending_events', 'SELECT,INSERT,DELETE'),
             ('events', 'SELECT,INSERT'), ('api_keys', CASE WHEN @needs_api_keys THEN 'SELECT' END)) AS needed (name, privileges),
     unnest(string_to_array(privileges, ',')) AS privilege
WHERE CASE WHEN to_regclass(name) IS NULL THEN true
           ELSE row_security_active(name) OR NOT has_table_privilege(name, privilege) END
LIMIT 1
