-- Three kinds of row: the time and the horizon; the live key of each call that lost its claim; and
-- the bare position of each such call, since a key committed after this statement began is unseen.
SELECT NULL::bigint, NULL, NULL::bytea, NULL::bytea, now(), time FROM horizon
UNION ALL
SELECT lost.position, k.resource_id, k.request, k.answer, k.created_at, k.expires_at
FROM lost JOIN idempotency_keys k USING (user_id, key_hash)
WHERE k.expires_at > now()
UNION ALL
SELECT position, NULL, NULL, NULL, NULL, NULL FROM lost
