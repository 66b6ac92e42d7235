-- Hops from user to user in the index, since the table is mostly dead rows.
WITH RECURSIVE hops AS (
  SELECT @after COLLATE "C" AS user_id
  UNION ALL
  SELECT (SELECT user_id FROM pending_events WHERE user_id > hops.user_id ORDER BY user_id LIMIT 1)
  FROM hops WHERE user_id IS NOT NULL
)
SELECT user_id FROM hops WHERE user_id > @after LIMIT @count
