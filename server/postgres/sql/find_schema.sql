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
