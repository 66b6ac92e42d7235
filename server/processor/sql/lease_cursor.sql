WITH created AS (
  INSERT INTO processor_cursors (synced_at, pass_began_at, leased_until, lease, hurried, name, cursor)
  SELECT now(), now(), now(), 0, false, @name, ''
  WHERE NOT EXISTS (SELECT FROM processor_cursors WHERE name = @name)
  ON CONFLICT DO NOTHING
),
leased AS (
  UPDATE processor_cursors
  SET lease = lease + 1, leased_until = now() + @duration,
      hurried = hurried AND pass_began_at IS NOT NULL, pass_began_at = coalesce(pass_began_at, now())
  WHERE name IN (
    SELECT name FROM processor_cursors
    WHERE name = @name AND leased_until <= now()
      AND (pass_began_at IS NOT NULL OR hurried OR synced_at + @sync_interval <= now())
    FOR UPDATE SKIP LOCKED)
  RETURNING lease, cursor
)
SELECT now(), synced_at, leased.lease, leased.cursor
FROM processor_cursors c LEFT JOIN leased ON true WHERE c.name = @name
