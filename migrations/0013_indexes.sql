-- concurrently
DROP INDEX CONCURRENTLY IF EXISTS @schema.captures_by_time;
CREATE INDEX CONCURRENTLY captures_by_time ON @schema.payments (user_id, captured_at)
INCLUDE (captured_amount, currency, account, processor) WHERE captured_amount > 0;

DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_padded_number;
CREATE INDEX CONCURRENTLY payments_by_padded_number
ON @schema.payments (user_id, ltrim(reference, '0')) WHERE reference ~ '^0[0-9]*$';

DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_payer;
CREATE INDEX CONCURRENTLY payments_by_payer
ON @schema.payments (user_id, payer, created_at, id) WHERE payer IS NOT NULL;

DROP INDEX CONCURRENTLY IF EXISTS @schema.events_of_payment;
CREATE INDEX CONCURRENTLY events_of_payment ON @schema.events (user_id, payment_id, sequence);

DROP INDEX CONCURRENTLY IF EXISTS @schema.events_of_no_payment;
-- For the next migration.
CREATE INDEX CONCURRENTLY events_of_no_payment ON @schema.events (user_id) WHERE payment_id IS NULL;

DROP INDEX CONCURRENTLY IF EXISTS @schema.settlements_of_payout;
CREATE INDEX CONCURRENTLY settlements_of_payout ON @schema.settlements (payout) WHERE payout <> '';

DROP INDEX CONCURRENTLY IF EXISTS @schema.fees_by_account;
CREATE INDEX CONCURRENTLY fees_by_account ON @schema.settlements (user_id, account, created_at)
INCLUDE (fee, currency) WHERE fee <> 0;
