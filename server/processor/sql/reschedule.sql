-- Materialized, because Citus allows no arithmetic on a time inside an UPDATE.
WITH r AS MATERIALIZED (SELECT *, now(), now() + delay AS due_at FROM @reports)
UPDATE operations o
SET leased = false, last_error = r.error,
    -- A charge that has been turned into a cancel meanwhile does not back off.
    due_at = CASE WHEN o.kind = r.kind THEN r.due_at ELSE r.now END,
    begin_by = CASE WHEN r.is_paused THEN r.now ELSE o.begin_by END,
    processor_reference = coalesce(r.new_reference, o.processor_reference),
    attempts = CASE WHEN r.new_reference IS NULL THEN o.attempts ELSE 0 END
FROM r
-- `leased` makes it harmless to record a report again, after a commit whose answer was lost.
WHERE o.user_id = r.user_id AND o.resource_id = r.resource_id AND o.id = r.id AND o.lease = r.lease
  AND o.leased /*citus AND o.user_id = ANY (@reports.user_id) */
RETURNING 1
