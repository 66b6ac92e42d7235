-- concurrently
DROP INDEX CONCURRENTLY IF EXISTS @schema.operations_by_turn;
-- The second column is processor/sql/rank.sql.
CREATE INDEX CONCURRENTLY operations_by_turn
ON @schema.operations (processor, (bulk::int * 2 + (lease = 0)::int), user_id, due_at);
DROP INDEX CONCURRENTLY IF EXISTS @schema.operations_by_due_time;
