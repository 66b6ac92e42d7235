-- concurrently
DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_processor_reference;
-- The processor names no user.
CREATE INDEX CONCURRENTLY payments_by_processor_reference
ON @schema.payments (processor_reference COLLATE "C") WHERE processor_reference <> '';
DROP INDEX CONCURRENTLY IF EXISTS @schema.operations_by_processor_reference;
CREATE INDEX CONCURRENTLY operations_by_processor_reference
ON @schema.operations (processor_reference COLLATE "C") WHERE processor_reference <> '';
DROP INDEX CONCURRENTLY IF EXISTS @schema.holds_by_expiry;
CREATE INDEX CONCURRENTLY holds_by_expiry
ON @schema.payments (capture_expires_at) WHERE status = 'AUTHORIZED';
DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_customer;
CREATE INDEX CONCURRENTLY payments_by_customer
ON @schema.payments (user_id, customer COLLATE "C", created_at, id) WHERE customer <> '';
DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_metadata;
-- Under the user's id, so that no search wades through another user's entries. With no pending
-- list, which every search would have to read.
CREATE INDEX CONCURRENTLY payments_by_metadata
ON @schema.payments USING gin (jsonb_set('{}', ARRAY[user_id], metadata) jsonb_path_ops)
WITH (fastupdate = off) WHERE metadata IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS @schema.payments_by_capture_time;
CREATE INDEX CONCURRENTLY payments_by_capture_time
ON @schema.payments (user_id, coalesce(captured_at, updated_at))
INCLUDE (captured_at, updated_at, captured_amount, currency) WHERE captured_amount > 0;
DROP INDEX CONCURRENTLY IF EXISTS @schema.refunds_by_time;
CREATE INDEX CONCURRENTLY refunds_by_time ON @schema.refunds (user_id, created_at, id);
DROP INDEX CONCURRENTLY IF EXISTS @schema.refunds_by_end_time;
CREATE INDEX CONCURRENTLY refunds_by_end_time
ON @schema.refunds (user_id, updated_at) WHERE status <> 'PROCESSING';
DROP INDEX CONCURRENTLY IF EXISTS @schema.refunds_that_failed_late;
CREATE INDEX CONCURRENTLY refunds_that_failed_late
ON @schema.refunds (user_id, succeeded_at) WHERE succeeded_at IS NOT NULL;
DROP INDEX CONCURRENTLY IF EXISTS @schema.events_by_payment;
-- The second column is events/sql/payment_of_event.sql.
CREATE INDEX CONCURRENTLY events_by_payment ON @schema.events
(user_id, substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36), sequence);
DROP INDEX CONCURRENTLY IF EXISTS @schema.idempotency_keys_by_resource;
-- For redaction.
CREATE INDEX CONCURRENTLY idempotency_keys_by_resource
ON @schema.idempotency_keys (resource_id) WHERE resource_id <> '';
-- Release 0.1.0 never learned that a hold had lapsed, and the processor may no longer list that.
INSERT INTO @schema.looks (due_at, urgency, user_id, payment_id, processor)
SELECT now(), 2, user_id, id, processor FROM @schema.payments
WHERE status = 'AUTHORIZED' AND capture_expires_at IS NULL ON CONFLICT DO NOTHING;
