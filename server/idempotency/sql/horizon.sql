-- A key first sent by this time may have expired, under this replica's lifetime or any that was in
-- use since. The allowance is for a caller whose clock runs ahead.
-- Whatever is stored or answered takes its time from `now`, since each node of Citus has its own.
horizon AS (
  SELECT now(), max(least(used_until, now() - ttl) + least(ttl / 10, interval '5 minutes')) AS time
  FROM (SELECT ttl, used_until FROM key_lifetimes UNION ALL SELECT @ttl, now()) AS lifetimes
)
