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
