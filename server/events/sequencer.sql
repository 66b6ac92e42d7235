-- name: number
SELECT number_events(@any_user, @schema, @users.id, @most) AS moved

-- name: oldest_pending
SELECT user_id, min(serial) AS serial FROM pending_events WHERE user_id = ANY (@users.id)
GROUP BY user_id

-- name: users_with_pending
-- Hops from user to user in the index, since the table is mostly dead rows.
WITH RECURSIVE hops AS (
  SELECT @after COLLATE "C" AS user_id
  UNION ALL
  SELECT (SELECT user_id FROM pending_events WHERE user_id > hops.user_id ORDER BY user_id LIMIT 1)
  FROM hops WHERE user_id IS NOT NULL
)
SELECT user_id FROM hops WHERE user_id > @after LIMIT @count

-- name: users_with_pending_on_citus
SELECT DISTINCT user_id FROM pending_events WHERE user_id > @after ORDER BY user_id LIMIT @count
