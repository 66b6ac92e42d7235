$match AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
