-- name: share_rate
-- A row's id is its replica's and its account's.
WITH forgotten AS (
  DELETE FROM processor_senders WHERE id IN (
    SELECT id FROM processor_senders WHERE seen_at < now() - interval '1 hour' AND NOT starts_with(id, @id)
    FOR UPDATE SKIP LOCKED)
),
own AS (
  INSERT INTO processor_senders (seen_at, slowed_at, slowed_to, id, account)
  SELECT now(), now() - slowed_ago, slowed_to, @id || account, account FROM @used
  ON CONFLICT (id) DO UPDATE
  SET seen_at = excluded.seen_at, slowed_at = excluded.slowed_at, slowed_to = excluded.slowed_to
)
SELECT now(), account, slowed_at, slowed_to FROM processor_senders
WHERE NOT starts_with(id, @id) AND seen_at > now() - interval '3 seconds'
