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
