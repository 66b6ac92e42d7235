-- Numbers and stores `new_events (user_id, type, resource, position)`. Each user's counter stays
-- locked until the commit, so this should come last.
counters AS (
  INSERT INTO feeds AS f (last_sequence, user_id)
  SELECT count(*), user_id FROM new_events GROUP BY user_id ORDER BY user_id COLLATE "C"
  ON CONFLICT (user_id) DO UPDATE SET last_sequence = f.last_sequence + excluded.last_sequence
  RETURNING user_id, last_sequence
),
appended AS (
  INSERT INTO events (created_at, sequence, user_id, type, resource)
  SELECT now(),
         ((SELECT jsonb_object_agg(user_id, last_sequence) FROM counters) -> user_id)::bigint + 1
           - row_number() OVER (PARTITION BY user_id COLLATE "C" ORDER BY position DESC),
         user_id, type, resource
  FROM new_events
)
