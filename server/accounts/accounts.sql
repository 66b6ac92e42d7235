-- name: add
INSERT INTO accounts (name, processor, live, identity, users, currencies, priority, disabled, rate, sealed_credentials)
VALUES (@name, @processor, @live, @identity, @users::jsonb, @currencies::jsonb, @priority, @disabled, nullif(@rate, 0),
        CASE WHEN @is_added THEN @sealed END)
ON CONFLICT DO NOTHING
RETURNING *

-- name: update
-- Only if no other command has changed it since it was read.
UPDATE accounts
SET revision = revision + 1, users = @users::jsonb,
    currencies = @currencies::jsonb, priority = @priority, disabled = @disabled, rate = nullif(@rate, 0),
    sealed_credentials = CASE WHEN @is_added THEN @sealed END
WHERE name = @name AND revision = @revision
RETURNING 1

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

-- name: any_processor_used
SELECT processor FROM payments WHERE processor <> '' LIMIT 1

-- name: list
SELECT * FROM accounts ORDER BY created_at, name

-- name: list_if_changed
-- One row with no account if there is none, or if they are as they were.
WITH state AS MATERIALIZED (
  SELECT coalesce(sum(hashtextextended(
           (id, live, identity, known_payment, adopted_at, needs_identity, revision)::text, 0)), 0)::text AS version
  FROM accounts
)
SELECT * FROM state LEFT JOIN LATERAL (SELECT * FROM accounts WHERE version <> @version OFFSET 0) AS changed ON true
ORDER BY created_at, name

-- name: list_before_migration
-- The rows that migrations/0014_accounts_and_jobs.sql will make.
SELECT processor AS name, processor, CASE processor WHEN 'sandbox' THEN false END AS live, '' AS id,
       '' AS identity, '' AS known_payment, NULL AS adopted_at, false AS needs_identity,
       '[]' AS users, '[]' AS currencies, 0 AS priority, 0 AS revision, false AS disabled, NULL AS rate, NULL AS sealed_credentials
FROM payments WHERE processor <> '' GROUP BY processor

-- name: lock
-- One account is added at a time.
LOCK accounts IN EXCLUSIVE MODE

-- name: lock_jobs
-- While the database goes live, no test payment is made. None is sent once its account has gone.
LOCK jobs IN EXCLUSIVE MODE

-- name: newest_payments
SELECT processor_reference FROM payments p
WHERE {{payments/account_of_payment}} = @name AND processor_reference <> '' AND created_at >= @since
ORDER BY created_at DESC LIMIT @count

-- name: newest_payments_before_migration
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
