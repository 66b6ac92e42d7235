DELETE FROM operations WHERE user_id = @user_id AND resource_id = @id
