-- name: find_due
SELECT now(), kind, account, min(due_at) AS due_at FROM jobs
WHERE due_at <= now() + interval '1 second' GROUP BY kind, account ORDER BY kind, 4

-- name: is_due
kind = @kind AND account = @account AND due_at BETWEEN @since AND now()

-- name: offer
-- For each priority, hops in the index from one user's due jobs to the next's. It begins where the
-- last claim has stopped, and a second lap goes round to the users before that.
WITH RECURSIVE owners AS (
  SELECT priority, first_user, lap, 0 AS hops, NULL::text COLLATE "C" AS user_id
  FROM @turns, generate_series(1, 2) AS lap
  UNION ALL
  SELECT o.priority, first_user, lap, hops + 1, next.user_id
  FROM owners o, LATERAL (
    SELECT user_id FROM jobs
    WHERE priority = o.priority AND {{jobs/is_due}}
      AND user_id >= coalesce(o.user_id || chr(1), CASE lap WHEN 1 THEN first_user ELSE '' END)
    ORDER BY user_id LIMIT 1) AS next
  WHERE hops < @count AND (lap = 1 OR next.user_id < first_user)
),
served AS (
  SELECT *, count(*) OVER (PARTITION BY priority) AS peers
  FROM (SELECT * FROM owners WHERE hops > 0 ORDER BY priority, lap, hops LIMIT @count) AS first
)
SELECT priority, user_id, subject, due_at FROM served, LATERAL (
  SELECT subject, due_at FROM jobs
  WHERE priority = served.priority AND user_id = served.user_id AND {{jobs/is_due}}
  ORDER BY due_at LIMIT (@count + peers - 1) / peers FOR UPDATE SKIP LOCKED) AS own

-- name: offer_on_citus
-- Citus has neither recursion nor locks across shards.
SELECT priority, user_id, subject, due_at FROM (
  SELECT *, row_number() OVER (PARTITION BY user_id, priority ORDER BY due_at) AS turn
  FROM jobs WHERE {{jobs/is_due}}) AS numbered
ORDER BY priority, turn, user_id < (@turns.first_user)[priority + 1], user_id LIMIT @count

-- name: lease_offered
-- By priority, and within each, users take turns.
ordered AS MATERIALIZED (
  SELECT user_id, @kind AS kind, subject, priority, now(), now() + @duration AS until,
         row_number() OVER (ORDER BY priority, turn, user_id < first_user, user_id) AS place
  FROM (SELECT *, row_number() OVER (PARTITION BY priority, user_id ORDER BY due_at) AS turn
        FROM offered) AS numbered
  JOIN @turns USING (priority)
),
leased AS (
  UPDATE jobs j SET lease = @lease, tries = j.tries + 1, wanted_again = false, due_at = o.until
  FROM ordered o
  WHERE j.user_id = o.user_id AND j.kind = o.kind AND j.subject = o.subject AND j.due_at <= o.now
    AND o.place <= CASE o.priority WHEN 0 THEN @count ELSE @unawaited_count END
  RETURNING j.user_id, j.subject, j.priority, j.tries, o.place
)
SELECT * FROM leased ORDER BY place

-- name: claim
WITH offered AS MATERIALIZED ({{jobs/offer}}), {{jobs/lease_offered}}

-- name: claim_on_citus
WITH offered AS MATERIALIZED ({{jobs/offer_on_citus}}), {{jobs/lease_offered}}

-- name: is_leased
-- The kind is a column too: a constant would tempt the planner to go through all jobs of that kind.
j.user_id = leases.user_id AND j.kind = leases.kind AND j.subject = leases.subject AND j.lease = leases.lease
/*citus AND j.user_id = ANY (@leases.user_id) */

-- name: end
DELETE FROM jobs j USING @leases WHERE {{jobs/is_leased}} AND NOT j.wanted_again
RETURNING position

-- name: keep
-- One that has been wanted again meanwhile comes back soon, even if it meant to end. Materialized,
-- because Citus allows no arithmetic on a time inside an UPDATE.
WITH leases AS MATERIALIZED (
  SELECT *, now() + delay AS due_at, now() + least(delay, interval '250 ms') AS soon FROM @leases
)
UPDATE jobs j
SET lease = CASE WHEN goes_on THEN j.lease END, tries = leases.tries, last_error = error,
    priority = CASE WHEN wanted_again THEN least(j.priority, leases.priority) ELSE leases.priority END,
    due_at = CASE WHEN wanted_again AND NOT goes_on THEN soon ELSE leases.due_at END
FROM leases WHERE {{jobs/is_leased}}
RETURNING position

-- name: insert_wanted
INSERT INTO jobs AS j (created_at, due_at, priority, user_id, kind, subject, account)
SELECT now(), now() + min(delay), min(priority), user_id, @kind, subject, min(account) FROM @wanted
GROUP BY user_id, subject ORDER BY user_id, subject

-- name: schedule
{{jobs/insert_wanted}}
ON CONFLICT (user_id, kind, subject) DO UPDATE
SET due_at = CASE WHEN j.lease IS NULL THEN least(j.due_at, excluded.due_at) ELSE j.due_at END,
    priority = least(j.priority, excluded.priority), wanted_again = j.lease IS NOT NULL

-- name: add_missing
{{jobs/insert_wanted}}
ON CONFLICT DO NOTHING
