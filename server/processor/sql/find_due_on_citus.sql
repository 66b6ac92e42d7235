-- The order of lease.sql. Citus has neither recursion nor locks across shards.
SELECT user_id, resource_id FROM (
  SELECT *, row_number() OVER (ORDER BY rank, turn, luck) AS place FROM (
    SELECT user_id, resource_id, random() AS luck, {{processor/rank}} AS rank,
           row_number() OVER (PARTITION BY user_id, {{processor/rank}} ORDER BY due_at) AS turn
    FROM operations WHERE {{processor/is_due}}
    ORDER BY rank, turn, luck LIMIT @count) AS offered) AS ordered
WHERE (rank < 2 OR place <= @bulk_count) AND {{processor/is_proven}}