-- name: plan_syncs
-- Those that are due, or under way.
WITH known AS MATERIALIZED (
  SELECT position, name, synced_at, pass_began_at FROM @wanted LEFT JOIN syncs USING (name)
),
created AS (INSERT INTO syncs (name) SELECT name FROM known WHERE synced_at IS NULL ON CONFLICT DO NOTHING)
SELECT position, now(), coalesce(synced_at, now()) AS synced_at FROM known
WHERE synced_at IS NULL OR pass_began_at IS NOT NULL OR synced_at <= now() - @interval

-- name: load_sync
WITH created AS (INSERT INTO syncs (name) VALUES (@name) ON CONFLICT DO NOTHING RETURNING *)
SELECT now(), * FROM (SELECT * FROM syncs WHERE name = @name UNION ALL SELECT * FROM created) AS s

-- name: save_sync
UPDATE syncs
SET synced_at = CASE WHEN @is_over THEN @pass_began_at ELSE synced_at END,
    pass_began_at = CASE WHEN NOT @is_over THEN @pass_began_at END, period_start = @period_start,
    period_end = @period_end, stage = @stage, after_user = @after_user, after_id = @after_id,
    after_time = @after_time
WHERE name = @name
