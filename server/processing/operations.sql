-- name: load_operations
-- None is sent once its account has another id, or has gone. Nor is one that another transaction has
-- put under this lease: that commit may yet be lost in a failover, so it waits for a lease of its own.
WITH proof AS MATERIALIZED (
  SELECT now(), name FROM accounts WHERE name = ANY (@proven.name) AND id = ANY (@proven.id)
),
held AS MATERIALIZED (
  SELECT position, j.payment_id, {{payments/operation_columns}} FROM @leases JOIN jobs j ON {{jobs/is_leased}}
  WHERE NOT j.wanted_again
)
SELECT proof.now, held.*, {{payments/payment_columns}}
FROM proof JOIN held ON operation_account = proof.name
JOIN payments p ON p.user_id = held.user_id AND p.id = held.payment_id
/*citus WHERE p.user_id = ANY (@leases.user_id) */

-- name: record_steps
-- With no reference, the processor has paused it.
WITH leases AS MATERIALIZED (SELECT *, now() FROM @leases)
UPDATE jobs j
SET processor_reference = coalesce(reference, processor_reference),
    is_preparing = is_preparing AND reference IS NULL,
    begin_by = CASE WHEN reference IS NULL THEN leases.now ELSE begin_by END
FROM leases WHERE {{jobs/is_leased}}

-- name: take_on_replacements
UPDATE jobs j SET wanted_again = false FROM @leases WHERE {{jobs/is_leased}}

-- name: overdue_charges
-- Those that were never sent, with their subjects; and the payments that must be routed again.
(SELECT user_id, payment_id, subject FROM jobs
 WHERE action = 'charge' AND (is_preparing OR tries = 0) AND begin_by <= now() LIMIT @count)
UNION ALL
(SELECT user_id, payment_id, '' FROM attempts WHERE due_at <= now() LIMIT @count)
UNION ALL
(SELECT user_id, payment_id, '' FROM attempts
 WHERE cardinality(@down.name) > 0 AND due_at > now() AND has_fallback AND account = ANY (@down.name) LIMIT @count)

-- name: lapsed_holds
-- Newest first, so that holds which the processor keeps for longer hide no other.
SELECT user_id, {{payments/payment_columns}} FROM payments p
WHERE status = 'AUTHORIZED' AND capture_expires_at <= now() AND {{payments/account_of_payment}} = ANY (@read.name)
ORDER BY capture_expires_at DESC LIMIT 500

-- name: awaits_webhook
-- At an account that cannot be read, nothing else would ever end it.
cardinality(@unread.name) > 0 AND j.account = ANY (@unread.name) AND action <> 'charge'

-- name: measure_backlog
SELECT now(),
       least((SELECT min(created_at) FROM jobs WHERE kind = 'operation' AND due_at IS NOT NULL),
             (SELECT min(created_at) FROM jobs j WHERE kind = 'operation' AND {{processing/awaits_webhook}}),
             now()) AS oldest,
       (SELECT count(*) FROM jobs WHERE kind = 'poll' AND tries > 10) AS unreadable,
       (SELECT count(*) FROM discrepancies WHERE closed_at IS NULL) AS discrepancies

-- name: list_owed
SELECT now(), {{payments/operation_columns}}, j.payment_id, p.currency, j.created_at,
       j.last_error, j.lease IS NOT NULL AND j.due_at > now() AS being_sent
FROM jobs j JOIN payments p ON p.user_id = j.user_id AND p.id = j.payment_id
WHERE j.kind = 'operation' AND (j.due_at IS NOT NULL OR {{processing/awaits_webhook}})
  AND (@id IN ('', j.operation_id, j.subject) OR starts_with(j.subject, @id || '.'))
  AND j.created_at <= now() - @older_than
ORDER BY j.created_at LIMIT @count

-- name: end_backoff
UPDATE jobs SET due_at = now()
WHERE user_id = @user_id AND kind = 'operation' AND subject = @subject AND lease IS NULL
  AND due_at IS NOT NULL
