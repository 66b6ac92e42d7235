-- Takes, renews and ends leases. Materialized, because Citus allows no arithmetic on a time inside
-- an UPDATE.
WITH r AS MATERIALIZED (SELECT *, now() + due_in AS due_at FROM @reports)
UPDATE webhook_endpoints e
SET lease = r.next_lease, due_at = r.due_at, delivered_sequence = r.delivered_sequence,
    failures = r.failures, failing_since = r.failing_since, last_error = r.last_error,
    paused = r.paused
FROM r
WHERE e.user_id = r.user_id AND e.id = r.id AND e.lease = r.lease
      /*citus AND e.user_id = ANY (@reports.user_id) */
RETURNING r.position
