-- name: advance_cursor
UPDATE processor_cursors
SET cursor = @cursor, leased_until = now() + @pause,
    synced_at = CASE WHEN @pass_is_over THEN pass_began_at ELSE synced_at END,
    pass_began_at = CASE WHEN NOT @pass_is_over THEN pass_began_at END
WHERE name = @name AND lease = @lease AND pass_began_at IS NOT NULL

-- name: close
DELETE FROM operations o USING @reports
WHERE o.user_id = reports.user_id AND o.resource_id = reports.resource_id AND o.id = reports.id
  AND o.lease = reports.lease AND o.kind = reports.kind
  /*citus AND o.user_id = ANY (@reports.user_id) */
RETURNING reports.position

-- name: close_discrepancy
UPDATE discrepancies SET closed_at = now(), note = @note WHERE id = @id AND closed_at IS NULL
RETURNING 1

-- name: count_troubles
SELECT (SELECT count(*) FROM discrepancies WHERE closed_at IS NULL) AS discrepancies,
       (SELECT count(*) FROM looks WHERE attempts > 10) AS unreadable

-- name: disputes_of
SELECT position, {{payments/dispute_columns}}
FROM @wanted JOIN disputes d ON d.user_id = wanted.user_id AND d.payment_id = wanted.id
/*citus WHERE d.user_id = ANY (@wanted.user_id) */

-- name: drop
DELETE FROM operations o USING @wanted
WHERE o.user_id = wanted.user_id AND o.resource_id = wanted.id
      /*citus AND o.user_id = ANY (@wanted.user_id) */

-- name: earliest_due
SELECT least(min(due_at), now()) AS time FROM operations

-- name: end_looks
-- `backoff` is NULL for a look that succeeded. One that has been asked for meanwhile comes again.
-- Only the locking read sees that if it has just happened, so the update takes it from there.
WITH ended AS MATERIALIZED (
  SELECT l.user_id, l.payment_id, backoff, wanted_again, backoff IS NULL AND NOT wanted_again AS is_done
  FROM @reports JOIN looks l USING (user_id, payment_id, lease)
  ORDER BY l.user_id, l.payment_id FOR UPDATE OF l
),
deleted AS (
  DELETE FROM looks l USING ended e
  WHERE l.user_id = e.user_id AND l.payment_id = e.payment_id AND is_done
)
UPDATE looks l
SET lease = NULL, attempts = CASE WHEN backoff IS NULL THEN 0 ELSE attempts END,
    due_at = now() + CASE WHEN e.wanted_again THEN interval '250 ms' ELSE backoff END
FROM ended e
WHERE l.user_id = e.user_id AND l.payment_id = e.payment_id AND NOT is_done

-- name: expired_charges
SELECT {{processor/operation_columns}} FROM operations o
WHERE kind = 'charge' AND NOT may_have_charged AND begin_by <= now() LIMIT @count

-- name: find_by_reference
-- Until a charge is answered, only its operation has the reference.
SELECT user_id, payment_id AS id, processor_reference, 'PROCESSING' AS status FROM operations
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND account = @processor
UNION ALL
SELECT user_id, id, processor_reference, status::text FROM payments
WHERE processor_reference COLLATE "C" = ANY (@wanted.reference) AND processor_reference <> ''
  AND processor = @processor

-- name: find_due_on_citus
-- The order of lease.sql. Citus has neither recursion nor locks across shards.
SELECT user_id, resource_id FROM (
  SELECT *, row_number() OVER (ORDER BY rank, turn, luck) AS place FROM (
    SELECT user_id, resource_id, random() AS luck, {{processor/rank}} AS rank,
           row_number() OVER (PARTITION BY user_id, {{processor/rank}} ORDER BY due_at) AS turn
    FROM operations WHERE {{processor/is_due}}
    ORDER BY rank, turn, luck LIMIT @count) AS offered) AS ordered
WHERE (rank < 2 OR place <= @bulk_count) AND {{processor/is_proven}}

-- name: get_payments
SELECT position, {{payments/payment_columns}} FROM @wanted JOIN payments p USING (user_id, id)
/*citus WHERE p.user_id = ANY (@wanted.user_id) */

-- name: hurry_cursor
UPDATE processor_cursors SET hurried = true WHERE name = @name AND NOT hurried

-- name: is_due
-- A charge that was never sent, and whose time is over, is left to ChargeExpirer.
account = @account AND due_at BETWEEN @since AND now()
AND (kind <> 'charge' OR may_have_charged OR begin_by > now())

-- name: is_proven
EXISTS (SELECT FROM accounts WHERE id = @account_id)

-- name: lapsed_holds
-- Newest first, so that holds which the processor keeps for longer hide no other.
SELECT user_id, id FROM payments
WHERE status = 'AUTHORIZED' AND capture_expires_at <= now() AND processor = @processor
ORDER BY capture_expires_at DESC LIMIT 500

-- name: lease
-- By rank: single calls before bulk, and within each, what has begun before what has not. Within a
-- rank, users take turns. The recursion hops from one user's work to the next's in the index.
WITH RECURSIVE owners AS (
  SELECT -1 AS rank, '' COLLATE "C" AS user_id
  UNION ALL
  SELECT next.* FROM owners, LATERAL (
    SELECT {{processor/rank}}, user_id FROM operations
    WHERE ({{processor/rank}}, user_id) > (owners.rank, owners.user_id) AND {{processor/is_due}}
    ORDER BY 1, 2 LIMIT 1) AS next
),
served AS (
  SELECT *, count(*) OVER (PARTITION BY rank) AS peers
  FROM (SELECT * FROM owners OFFSET 1 LIMIT 2000) AS some_owners
  ORDER BY rank, random() LIMIT @count
),
offered AS (
  SELECT rank, user_id, own.*, row_number() OVER (PARTITION BY rank, user_id ORDER BY due_at) AS turn
  FROM served, LATERAL (
    SELECT resource_id, due_at FROM operations
    WHERE {{processor/rank}} = served.rank AND user_id = served.user_id AND {{processor/is_due}}
    ORDER BY due_at LIMIT (@count + peers - 1) / peers FOR UPDATE SKIP LOCKED) AS own
),
due AS (
  SELECT user_id, resource_id AS id
  FROM (SELECT *, row_number() OVER (ORDER BY rank, turn, random()) AS place FROM offered) AS ordered
  WHERE place <= CASE WHEN rank < 2 THEN @count ELSE @bulk_count END AND {{processor/is_proven}}),
leased AS (
  UPDATE operations o
  SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = now() + @duration,
      may_have_charged = o.may_have_charged OR o.processor_reference <> '' OR NOT @prepares
  FROM due
  WHERE o.user_id = due.user_id AND o.resource_id = due.id AND o.due_at <= now()
  RETURNING o.*
)
SELECT {{processor/operation_columns}}, {{payments/payment_columns}}
FROM leased o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id

-- name: lease_cursor
WITH created AS (
  INSERT INTO processor_cursors (synced_at, pass_began_at, leased_until, lease, hurried, name, cursor)
  SELECT now(), now(), now(), 0, false, @name, ''
  WHERE NOT EXISTS (SELECT FROM processor_cursors WHERE name = @name)
  ON CONFLICT DO NOTHING
),
leased AS (
  UPDATE processor_cursors
  SET lease = lease + 1, leased_until = now() + @duration,
      hurried = hurried AND pass_began_at IS NOT NULL, pass_began_at = coalesce(pass_began_at, now())
  WHERE name IN (
    SELECT name FROM processor_cursors
    WHERE name = @name AND leased_until <= now()
      AND (pass_began_at IS NOT NULL OR hurried OR synced_at + @sync_interval <= now())
    FOR UPDATE SKIP LOCKED)
  RETURNING lease, cursor
)
SELECT now(), synced_at, leased.lease, leased.cursor
FROM processor_cursors c LEFT JOIN leased ON true WHERE c.name = @name

-- name: lease_looks
WITH offered AS MATERIALIZED (
  SELECT user_id, payment_id, urgency, due_at FROM looks
  WHERE processor = @processor AND urgency IN (0, 1, 2) AND due_at <= now()
  ORDER BY urgency, due_at LIMIT @count FOR UPDATE SKIP LOCKED
),
ordered AS (SELECT *, row_number() OVER (ORDER BY urgency, due_at) AS place FROM offered)
UPDATE looks l
SET lease = @lease, attempts = l.attempts + 1, wanted_again = false, due_at = now() + @duration
FROM ordered o
WHERE l.user_id = o.user_id AND l.payment_id = o.payment_id
  AND (o.urgency = 0 OR place <= @unhurried_count)
RETURNING l.user_id, l.payment_id, l.attempts

-- name: lease_on_citus
SELECT lease_operations(@any_user, @schema, @duration, @wanted.user_id, @wanted.id, @prepares) AS rows

-- name: list
SELECT {{processor/operation_columns}}, o.payment_id, p.currency, o.account, o.created_at,
       o.due_at, o.last_error, o.leased AND o.due_at > now() AS being_sent
FROM operations o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
WHERE @id IN ('', o.id, o.resource_id) AND o.created_at <= now() - @older_than
ORDER BY o.created_at LIMIT @count

-- name: movements
-- With ties, so that the next part can begin after the last time.
(SELECT captured_at AS time, id AS payment_id FROM payments
 WHERE user_id = @user_id AND captured_amount > 0
   AND captured_at >= @start_time AND captured_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT updated_at, payment_id FROM refunds
 WHERE user_id = @user_id AND status <> 'PROCESSING' AND updated_at >= @start_time AND updated_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
UNION ALL
(SELECT moved_at, payment_id FROM chargeback_movements
 WHERE user_id = @user_id AND moved_at >= @start_time AND moved_at < @end_time
 ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES)
ORDER BY 1 FETCH FIRST (@count) ROWS WITH TIES

-- name: next_mover
-- The first user after this one who may have moved money, or ''. A new user has no head yet.
SELECT coalesce(least(
  (SELECT min(user_id) FROM pending_events WHERE user_id > @user_id),
  (SELECT user_id FROM feed_heads h
   WHERE user_id > @user_id AND coalesce(
     (SELECT true FROM payments
      WHERE user_id = h.user_id AND captured_amount > 0
        AND captured_at >= @start_time AND captured_at < @end_time
      ORDER BY captured_at LIMIT 1),
     (SELECT true FROM refunds
      WHERE user_id = h.user_id AND status <> 'PROCESSING' AND updated_at >= @start_time AND updated_at < @end_time
      ORDER BY updated_at LIMIT 1),
     (SELECT true FROM chargeback_movements
      WHERE user_id = h.user_id AND moved_at >= @start_time AND moved_at < @end_time LIMIT 1))
   ORDER BY user_id LIMIT 1)), '') AS user_id

-- name: oldest
SELECT now(), coalesce(min(created_at), now()) AS oldest FROM operations

-- name: open_discrepancies
SELECT * FROM discrepancies
WHERE closed_at IS NULL AND (moved_at >= @start_time AND moved_at < @end_time OR created_at >= @found_since)
ORDER BY created_at LIMIT @count

-- name: operation_columns
o.user_id, o.id AS operation_id, o.kind, o.resource_id, o.amount AS operation_amount, o.lease,
o.attempts, o.processor_reference AS operation_reference, o.bulk, o.begin_by, now()

-- name: owed_by
SELECT position, kind
FROM @wanted JOIN operations o ON o.user_id = wanted.user_id AND o.resource_id = wanted.id
/*citus WHERE o.user_id = ANY (@wanted.user_id) */

-- name: plan_looks
INSERT INTO looks (due_at, urgency, user_id, payment_id, processor)
SELECT now(), 2, user_id, id, @processor FROM @wanted ON CONFLICT DO NOTHING

-- name: rank
(bulk::int * 2 + (lease = 0)::int)

-- name: record_discrepancy
INSERT INTO discrepancies AS d (created_at, moved_at, processor_amount, expected_amount, id, kind,
                                user_id, payment_id, currency, processor, processor_reference)
VALUES (now(), least(@moved_at, now()), @processor_amount, @expected_amount, @id, @kind, @user_id,
        @payment_id, @currency, @processor, @reference)
ON CONFLICT (id) DO UPDATE
SET moved_at = least(d.moved_at, excluded.moved_at), processor_amount = excluded.processor_amount,
    expected_amount = excluded.expected_amount,
    closed_at = CASE WHEN (d.processor_amount, d.expected_amount) = (@processor_amount, @expected_amount)
                     THEN d.closed_at END
-- Only a comparison of lines knows the time, and all that has moved.
WHERE isfinite(@moved_at)
  AND ((d.processor_amount, d.expected_amount) <> (@processor_amount, @expected_amount)
       OR excluded.moved_at < d.moved_at)
RETURNING 1

-- name: refunds_of
SELECT position, {{payments/refund_columns}}
FROM @wanted JOIN refunds r ON r.user_id = wanted.user_id AND r.payment_id = wanted.id
/*citus WHERE r.user_id = ANY (@wanted.user_id) */

-- name: reschedule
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

-- name: retry
UPDATE operations SET due_at = now()
WHERE user_id = @user_id AND resource_id = @resource_id AND lease = @lease

-- name: share_rate
WITH forgotten AS (
  DELETE FROM processor_senders WHERE id IN (
    SELECT id FROM processor_senders WHERE seen_at < now() - interval '1 hour' AND id <> @id
    FOR UPDATE SKIP LOCKED)
),
own AS (
  INSERT INTO processor_senders (seen_at, slowed_at, slowed_to, id, processor)
  VALUES (now(), now() - @slowed_ago, @slowed_to, @id, @processor)
  ON CONFLICT (id) DO UPDATE
  SET seen_at = excluded.seen_at, slowed_at = excluded.slowed_at, slowed_to = excluded.slowed_to
)
SELECT now(), slowed_at, slowed_to FROM processor_senders
WHERE processor = @processor AND id <> @id AND seen_at > now() - interval '3 seconds'

-- name: store_events
-- Stripe sends a webhook again for three days.
WITH forgotten AS (
  DELETE FROM processor_events WHERE (processor, id) IN (
    SELECT processor, id FROM processor_events
    WHERE received_at < now() - interval '4 days' AND id <> ALL (@news.id)
    ORDER BY received_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
)
INSERT INTO processor_events (received_at, processor, id)
SELECT now(), @processor, id FROM @news ORDER BY id
ON CONFLICT DO NOTHING
RETURNING id

-- name: want_looks
INSERT INTO looks AS l (due_at, urgency, user_id, payment_id, processor)
SELECT now() + min(delay), min(urgency), user_id, payment_id, processor FROM @looks_wanted
GROUP BY user_id, payment_id, processor ORDER BY user_id, payment_id
ON CONFLICT (user_id, payment_id) DO UPDATE
SET due_at = CASE WHEN l.lease IS NULL THEN least(l.due_at, excluded.due_at) ELSE l.due_at END,
    urgency = least(l.urgency, excluded.urgency), wanted_again = l.lease IS NOT NULL
