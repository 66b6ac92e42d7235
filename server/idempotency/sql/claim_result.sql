-- A claim can be lost with no live row to show, since a key committed after this statement began
-- is unseen.
SELECT 'clock' AS kind, now, time AS horizon, NULL::bigint AS position, NULL AS resource_id,
       NULL::bytea AS request, NULL::bytea AS answer, NULL::timestamptz AS created_at,
       NULL::timestamptz AS expires_at, NULL AS erased_fields
FROM horizon
UNION ALL
SELECT 'live', NULL, NULL, position, k.resource_id, k.request, k.answer, k.created_at, k.expires_at,
       k.erased_fields
FROM lost JOIN idempotency_keys k USING (user_id, key_hash)
WHERE k.expires_at > now() /*citus AND k.user_id = ANY (@claims.user_id) */
UNION ALL
SELECT 'lost', NULL, NULL, position, NULL, NULL, NULL, NULL, NULL, NULL FROM lost
