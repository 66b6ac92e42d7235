-- Materialized, because Citus allows no arithmetic on a time inside an UPDATE.
WITH r AS MATERIALIZED (SELECT *, now() + delay AS due_at FROM @reports)
UPDATE operations o
SET leased = false, due_at = r.due_at, last_error = r.error,
    processor_reference = coalesce(r.new_reference, o.processor_reference),
    attempts = CASE WHEN r.new_reference IS NULL THEN o.attempts ELSE 0 END
FROM r
-- `leased` makes it harmless to record a report again, after a commit whose answer was lost.
WHERE o.user_id = r.user_id AND o.resource_id = r.resource_id AND o.id = r.id AND o.lease = r.lease
  AND o.leased /*citus AND o.user_id = ANY (@reports.user_id) */
RETURNING 1
