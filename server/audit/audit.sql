-- name: write
INSERT INTO audit_entries (created_at, user_id, id, actor, actor_label, action, resource_id, payment_id)
SELECT now(), user_id, id, actor, actor_label, action, resource_id, payment_id FROM @entries

-- name: list
-- The two slots select one user's and one resource's, or all.
SELECT * FROM audit_entries
WHERE $user AND $resource AND coalesce(@actor IN ('', actor), false)
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
