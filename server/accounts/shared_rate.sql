-- name: share_rate
WITH forgotten AS (
  DELETE FROM processor_senders WHERE id IN (
    SELECT id FROM processor_senders WHERE seen_at < now() - interval '1 hour' AND id <> @id
    FOR UPDATE SKIP LOCKED)
),
own AS (
  INSERT INTO processor_senders (seen_at, slowed_at, slowed_to, id, processor)
  VALUES (now(), now() - @slowed_ago, @slowed_to, @id, @account)
  ON CONFLICT (id) DO UPDATE
  SET seen_at = excluded.seen_at, slowed_at = excluded.slowed_at, slowed_to = excluded.slowed_to
)
SELECT now(), slowed_at, slowed_to FROM processor_senders
WHERE processor = @account AND id <> @id AND seen_at > now() - interval '3 seconds'
