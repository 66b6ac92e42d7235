-- name: add
INSERT INTO accounts (name, processor, live) VALUES (@name, @name, @live) RETURNING *

-- name: adopt
UPDATE accounts
SET id = DEFAULT, live = @live, identity = @identity, known_payment = '', needs_identity = false,
    adopted_at = now()
WHERE id = @id
RETURNING *

-- name: find_tables
SELECT to_regclass('accounts') IS NOT NULL AS has_accounts,
       to_regclass('payments') IS NOT NULL AS has_payments

-- name: forget_test_accounts
-- They have no payments. Their place in the processor's lists means nothing in live mode.
DELETE FROM accounts WHERE NOT live;
DELETE FROM syncs;
DELETE FROM jobs WHERE kind = 'sync'

-- name: has_payments
SELECT EXISTS (SELECT 1 FROM payments WHERE processor = @name)

-- name: list
SELECT * FROM accounts ORDER BY name

-- name: list_before_migration
-- The rows that migrations/0014_accounts_and_jobs.sql will make.
SELECT processor AS name, processor, CASE processor WHEN 'sandbox' THEN false END AS live, '' AS id,
       '' AS identity, '' AS known_payment, NULL AS adopted_at, false AS needs_identity
FROM payments WHERE processor <> '' GROUP BY processor

-- name: lock
-- One replica at a time adds an account. No test payment is made meanwhile, and none is
-- sent once its account has gone.
LOCK jobs, accounts IN EXCLUSIVE MODE

-- name: newest_payments
SELECT processor_reference FROM payments
WHERE processor = @name AND processor_reference <> '' AND created_at >= @since
ORDER BY created_at DESC LIMIT @count

-- name: record_proof
UPDATE accounts
SET live = @live, identity = @identity, known_payment = @known_payment,
    needs_identity = needs_identity OR @needs_identity
WHERE id = @id AND coalesce(live, @live) = @live AND identity IN ('', @identity)
  AND known_payment IN ('', @known_payment)
RETURNING 1
