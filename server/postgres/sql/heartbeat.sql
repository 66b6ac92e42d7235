WITH forgotten AS (
  DELETE FROM replicas WHERE id IN (
    SELECT id FROM replicas WHERE seen_at < now() - interval '1 hour' AND id <> @id
    FOR UPDATE SKIP LOCKED)
)
INSERT INTO replicas (seen_at, id, version) VALUES (now(), @id, @version)
ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at
