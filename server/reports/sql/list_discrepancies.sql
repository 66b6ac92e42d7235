SELECT * FROM discrepancies
WHERE user_id = @user_id AND (@include_closed OR closed_at IS NULL)
  AND (created_at, id) < (@before_time, @before_id)
ORDER BY created_at DESC, id DESC LIMIT @count
