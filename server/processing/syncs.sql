-- name: plan_syncs
WITH created AS (INSERT INTO syncs (name) SELECT name FROM @wanted ON CONFLICT DO NOTHING RETURNING *)
SELECT position, now(), synced_at, pass_began_at IS NULL AS is_resting
FROM @wanted JOIN (SELECT * FROM syncs UNION ALL SELECT * FROM created) AS s USING (name)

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
