SELECT name, current_setting(name) AS setting FROM unnest(ARRAY['fsync', 'full_page_writes']) AS name
WHERE current_setting(name) = 'off'
UNION ALL
SELECT relname, 'UNLOGGED' FROM pg_class
WHERE relpersistence = 'u' AND oid IN (
  SELECT to_regclass(name)::oid
  FROM unnest('{idempotency_keys,key_lifetimes,payments,refunds,orders,operations,pending_events,feed_heads,events}'::text[]) AS name)
