INSERT INTO schema_backfills AS b (name, cursor) VALUES (@name, '')
ON CONFLICT (name) DO UPDATE SET cursor = b.cursor
RETURNING cursor
