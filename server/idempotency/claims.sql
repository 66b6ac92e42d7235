-- name: horizon
-- A key first sent by this time may have expired, under this replica's lifetime or any that was in
-- use since. The allowance is for a caller whose clock runs ahead.
-- Whatever is stored or answered takes its time from `now`, since each node of Citus has its own.
horizon AS (
  SELECT now(), max(least(used_until, now() - ttl) + least(ttl / 10, interval '5 minutes')) AS time
  FROM (SELECT ttl, used_until FROM key_lifetimes UNION ALL SELECT @ttl, now()) AS lifetimes
)

-- name: claim
{{idempotency/horizon}},
bids AS (
  SELECT *, NOT refused AND first_sent > (SELECT time FROM horizon) AS may_win
  FROM @claims
),
-- A bid that may not win offers its key's live row instead, if there is one, only to lock it.
offers AS (
  SELECT now AS created_at, now + @ttl AS expires_at, user_id, key_hash, resource_id, request, answer
  FROM bids, horizon WHERE may_win AND key_hash IS NOT NULL
  UNION ALL
  SELECT k.created_at, k.expires_at, k.user_id, k.key_hash, k.resource_id, k.request, k.answer
  FROM bids JOIN idempotency_keys k USING (user_id, key_hash)
  WHERE NOT may_win AND k.expires_at > now() /*citus AND k.user_id = ANY (@claims.user_id) */
),
-- Inserts new keys, takes over expired ones and locks live ones, in one order on every replica.
-- That lock makes a replay's commit wait for a synchronous standby, so that it never confirms
-- what a failover could lose.
claimed AS (
  INSERT INTO idempotency_keys AS k
    (created_at, expires_at, user_id, key_hash, resource_id, request, answer)
  SELECT * FROM offers
  ORDER BY user_id COLLATE "C", key_hash
  ON CONFLICT (user_id, key_hash) DO UPDATE
  SET created_at = excluded.created_at, expires_at = excluded.expires_at,
      resource_id = excluded.resource_id, request = excluded.request, answer = excluded.answer,
      erased_fields = NULL
  WHERE k.expires_at <= excluded.created_at
  RETURNING user_id, key_hash
),
-- NOT IN is always planned as a hash lookup, whereas a join may become a quadratic loop.
lost AS MATERIALIZED (
  SELECT position, user_id, key_hash FROM bids
  WHERE NOT may_win
     OR key_hash IS NOT NULL AND (user_id, key_hash) NOT IN (SELECT user_id, key_hash FROM claimed)
)

-- name: claim_result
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

-- name: claim_only
WITH {{idempotency/claim}}
{{idempotency/claim_result}}

-- name: settle_claims
WITH c AS (SELECT * FROM @claims),
dropped AS (
  DELETE FROM idempotency_keys k USING c
  WHERE c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
        /*citus AND k.user_id = ANY (@claims.user_id) */
)
UPDATE idempotency_keys k SET resource_id = c.resource_id, request = c.request, answer = c.answer
FROM c
WHERE NOT c.refused AND k.user_id = c.user_id AND k.key_hash = c.key_hash
      /*citus AND k.user_id = ANY (@claims.user_id) */
