-- name: job_columns
created_at, due_at, begin_by, lease, tries, priority, amount, is_preparing, wanted_again, user_id, kind,
subject, account, last_error, payment_id, operation_id, action, processor_reference

-- name: new_jobs
-- The operations that `changes` owe. One with a lease is sent as soon as it has committed.
new_jobs AS MATERIALIZED (
  SELECT position, now AS created_at, CASE WHEN lease IS NULL THEN now ELSE now + @lease_duration END AS due_at,
         now + charge_timeout AS begin_by, lease, (lease IS NOT NULL)::int AS tries, priority,
         owed_amount AS amount, is_preparing, false AS wanted_again, user_id, 'operation' AS kind, subject,
         account, '' AS last_error, id AS payment_id, operation_id, action,
         '' AS processor_reference
  FROM changes WHERE action IS NOT NULL
)

-- name: event_columns
created_at, serial, user_id, type, payment_id, resource, related_payment, actor

-- name: new_events
-- They get their numbers later.
new_events AS (
  SELECT position, now AS created_at, (SELECT nextval('event_serial')) + position AS serial, user_id,
         event_type AS type, id AS payment_id, resource, related_payment, actor
  FROM changes
)

-- name: attempt_columns
due_at, has_fallback, was_chosen, user_id, id, payment_id, account, processor_reference, status

-- name: new_payments
-- With their jobs, their events and their first attempts, but for those at the positions in `lost`.
changes AS MATERIALIZED (
  SELECT *, NULL::bytea AS related_payment FROM @changes, horizon
  WHERE position NOT IN (SELECT position FROM lost)
),
{{payments/new_jobs}},
{{payments/new_events}},
new_attempts AS (
  SELECT position, now + route_in AS due_at, fallbacks IS NOT NULL AS has_fallback, false AS was_chosen, user_id,
         id, id AS payment_id, account, '' AS processor_reference, 'PROCESSING' AS status
  FROM changes WHERE authorizes_first OR hosted_page
)

-- name: create
WITH {{idempotency/claim}},
{{payments/new_payments}},
created AS (
  INSERT INTO payments (user_id, created_at, updated_at, charge_expires_at, @changes.columns)
  SELECT user_id, now, now, now + charge_timeout, @changes.columns FROM changes
),
owed AS (INSERT INTO jobs ({{payments/job_columns}}) SELECT {{payments/job_columns}} FROM new_jobs),
started AS (
  INSERT INTO attempts ({{payments/attempt_columns}}) SELECT {{payments/attempt_columns}} FROM new_attempts
),
appended AS (
  INSERT INTO pending_events ({{payments/event_columns}}) SELECT {{payments/event_columns}} FROM new_events
)
{{idempotency/claim_result}}

-- name: pack_for_citus
-- The same rows as JSON, for each worker. The serial comes from the coordinator, so that a feed's
-- order survives the move of its shard.
WITH {{idempotency/horizon}},
lost AS (SELECT position FROM @keys, horizon WHERE first_sent <= time),
{{payments/new_payments}}
SELECT min(c.user_id) AS any_user, now, json_agg(json_build_object(
         'position', position, 'jobs', j, 'pending_events', e, 'attempts', a,
         'payments', to_jsonb(c) - 'resource' || jsonb_build_object(
           'created_at', now, 'updated_at', now, 'charge_expires_at', now + charge_timeout),
         'idempotency_keys', CASE WHEN key_hash IS NOT NULL THEN json_build_object(
           'created_at', now, 'expires_at', now + @ttl, 'user_id', c.user_id, 'key_hash', key_hash,
           'resource_id', c.id, 'request', request, 'answer', c.resource) END)
       ORDER BY c.user_id COLLATE "C", key_hash) AS rows
FROM changes c JOIN @keys USING (position) JOIN new_events e USING (position)
     LEFT JOIN new_jobs j USING (position) LEFT JOIN new_attempts a USING (position),
     LATERAL (SELECT c.user_id AS id) AS users
GROUP BY now, {{postgres/node_of_user}}

-- name: create_on_citus
SELECT insert_payments(@any_user, @schema, @rows) AS positions

-- name: lock_payments
WITH locked AS MATERIALIZED (
  SELECT p.user_id, {{payments/payment_columns}}
  FROM @wanted, LATERAL (
    SELECT * FROM payments WHERE user_id = wanted.user_id AND id = wanted.id FOR NO KEY UPDATE) p
)
SELECT clock_timestamp() AS locked_at, * FROM locked

-- name: lock_payments_on_citus
-- An update rather than FOR UPDATE, which Citus lacks across shards. It changes no value.
WITH locked AS (
  UPDATE payments p SET updated_at = p.updated_at
  FROM @wanted
  WHERE p.user_id = wanted.user_id AND p.id = wanted.id AND p.user_id = ANY (@wanted.user_id)
  RETURNING p.user_id, {{payments/payment_columns}}
)
SELECT clock_timestamp() AS locked_at, * FROM locked

-- name: lock_operations
-- By an update that changes no value, since Citus lacks FOR UPDATE across shards.
WITH locked AS (
  UPDATE jobs j SET tries = j.tries FROM @wanted
  WHERE j.user_id = wanted.user_id AND j.kind = wanted.kind AND j.subject = wanted.id
        /*citus AND j.user_id = ANY (@wanted.user_id) */
  RETURNING j.lease, {{payments/operation_columns}}
)
SELECT now(), * FROM locked

-- name: write_payments
-- Materialized, because Citus allows no cast to an enum inside an UPDATE.
WITH excluded AS MATERIALIZED (SELECT * FROM @changes)
UPDATE payments p SET @changes.assignments FROM excluded
WHERE p.user_id = excluded.user_id AND p.id = excluded.id /*citus AND p.user_id = ANY (@changes.user_id) */

-- name: write_refunds
INSERT INTO refunds AS r (user_id, @changes.columns) SELECT user_id, @changes.columns FROM @changes
ON CONFLICT (user_id, id) DO UPDATE
SET @changes.assignments, succeeded_at = CASE WHEN r.status = 'SUCCEEDED' THEN r.updated_at END

-- name: write_disputes
INSERT INTO disputes (user_id, @changes.columns) SELECT user_id, @changes.columns FROM @changes
ON CONFLICT (user_id, id) DO UPDATE SET @changes.assignments

-- name: write_chargeback_movement
INSERT INTO chargeback_movements (moved_at, amount, is_failed_capture, user_id, payment_id, currency)
VALUES (@moved_at, @amount, @is_failed_capture, @user_id, @payment_id, @currency)

-- name: write_attempts
-- A second choice breaks the index attempts_one_chosen, and so its transaction.
INSERT INTO attempts AS a ({{payments/attempt_columns}}) SELECT {{payments/attempt_columns}} FROM @listed
ON CONFLICT (id, user_id) DO UPDATE
SET due_at = excluded.due_at, has_fallback = excluded.has_fallback, status = excluded.status,
    was_chosen = a.was_chosen OR excluded.was_chosen, processor_reference = excluded.processor_reference

-- name: write_events
WITH changes AS (SELECT now(), * FROM @changes), {{payments/new_events}}
INSERT INTO pending_events ({{payments/event_columns}}) SELECT {{payments/event_columns}} FROM new_events

-- name: owe_operations
-- One that meets its attempt's last operation keeps that one's lease, and so follows a try that is
-- under way.
WITH changes AS (SELECT @now AS now, * FROM @changes), {{payments/new_jobs}}
INSERT INTO jobs AS j ({{payments/job_columns}}) SELECT {{payments/job_columns}} FROM new_jobs
ON CONFLICT (user_id, kind, subject) DO UPDATE
SET operation_id = excluded.operation_id, action = excluded.action, amount = excluded.amount,
    processor_reference = CASE WHEN excluded.action = 'cancel' AND j.due_at IS NOT NULL
                               THEN j.processor_reference ELSE '' END,
    priority = excluded.priority, begin_by = NULL, wanted_again = j.lease IS NOT NULL,
    created_at = CASE WHEN j.due_at IS NULL THEN excluded.created_at ELSE j.created_at END,
    due_at = CASE WHEN j.lease IS NULL THEN excluded.due_at ELSE j.due_at END,
    tries = CASE WHEN j.lease IS NULL THEN excluded.tries ELSE j.tries END,
    lease = coalesce(j.lease, excluded.lease)

-- name: is_operation_of_change
j.user_id = changes.user_id AND j.kind = changes.kind AND j.subject = changes.subject
/*citus AND j.user_id = ANY (@changes.user_id) */

-- name: accept_operations
UPDATE jobs j
SET due_at = NULL, lease = NULL, begin_by = NULL, is_preparing = false, last_error = '', action = changes.action,
    processor_reference = receipt
FROM @changes WHERE {{payments/is_operation_of_change}}

-- name: end_operations
DELETE FROM jobs j USING @changes WHERE {{payments/is_operation_of_change}}
