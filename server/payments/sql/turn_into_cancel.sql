-- It keeps its lease, so that the cancel follows an attempt that is under way.
UPDATE operations SET kind = 'cancel', bulk = false, begin_by = NULL,
                      due_at = CASE WHEN leased THEN due_at ELSE @now END
WHERE user_id = @user_id AND resource_id = @id
