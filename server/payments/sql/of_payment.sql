-- What the lists of refunds and of disputes share. `$match` selects one payment's, or all.
WHERE user_id = @user_id AND $match AND coalesce(@status IN ('', status::text), false)
  AND created_at >= @start_time AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
