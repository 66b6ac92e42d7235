-- A key first sent by this time may have expired, under this replica's lifetime or any that was in
-- use since. The allowance is for a caller whose clock runs ahead.
horizon AS (
  SELECT max(least(used_until, now() - ttl) + least(ttl / 10, interval '5 minutes')) AS time
  FROM (SELECT ttl, used_until FROM key_lifetimes UNION ALL SELECT @ttl, now()) AS lifetimes
)
