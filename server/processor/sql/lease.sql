-- By rank: single calls before bulk, and within each, what has begun before what has not. Within a
-- rank, users take turns. The recursion hops from one user's work to the next's in the index.
WITH RECURSIVE owners AS (
  SELECT -1 AS rank, '' COLLATE "C" AS user_id
  UNION ALL
  SELECT next.* FROM owners, LATERAL (
    SELECT {{processor/rank}}, user_id FROM operations
    WHERE ({{processor/rank}}, user_id) > (owners.rank, owners.user_id) AND {{processor/is_due}}
    ORDER BY 1, 2 LIMIT 1) AS next
),
served AS (
  SELECT *, count(*) OVER (PARTITION BY rank) AS peers
  FROM (SELECT * FROM owners OFFSET 1 LIMIT 2000) AS some_owners
  ORDER BY rank, random() LIMIT @count
),
offered AS (
  SELECT rank, user_id, own.*, row_number() OVER (PARTITION BY rank, user_id ORDER BY due_at) AS turn
  FROM served, LATERAL (
    SELECT resource_id, due_at FROM operations
    WHERE {{processor/rank}} = served.rank AND user_id = served.user_id AND {{processor/is_due}}
    ORDER BY due_at LIMIT (@count + peers - 1) / peers FOR UPDATE SKIP LOCKED) AS own
),
due AS (
  SELECT user_id, resource_id AS id
  FROM (SELECT *, row_number() OVER (ORDER BY rank, turn, random()) AS place FROM offered) AS ordered
  WHERE place <= CASE WHEN rank < 2 THEN @count ELSE @bulk_count END AND {{processor/is_proven}}),
leased AS (
  UPDATE operations o
  SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = now() + @duration,
      may_have_charged = o.may_have_charged OR o.processor_reference <> '' OR NOT @prepares
  FROM due
  WHERE o.user_id = due.user_id AND o.resource_id = due.id AND o.due_at <= now()
  RETURNING o.*
)
SELECT {{processor/operation_columns}}, {{payments/payment_columns}}
FROM leased o JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id
