-- As much of Citus's catalog as Oncepay reads, so that a plain PostgreSQL runs the statements that are
-- written for Citus. Nothing is distributed: the 32 shards only say which of two nodes a user is on.
SET allow_system_table_mods = on;
CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass, colocationid int DEFAULT 1);
CREATE VIEW pg_catalog.pg_dist_placement AS SELECT n AS shardid, n % 2 AS groupid FROM generate_series(0, 31) n;
CREATE FUNCTION pg_catalog.get_shard_id_for_distribution_column(regclass, text) RETURNS int
  RETURN hashtext($2) & 31;
CREATE FUNCTION pg_catalog.create_distributed_table(name regclass, key text, colocate_with text) RETURNS void
  LANGUAGE sql AS 'INSERT INTO pg_dist_partition VALUES (name)';
CREATE FUNCTION pg_catalog.truncate_local_data_after_distributing_table(regclass) RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION pg_catalog.create_distributed_function(regprocedure, text, colocate_with text) RETURNS void
  LANGUAGE sql AS '';
