SELECT kind, may_have_charged FROM operations WHERE user_id = @user_id AND resource_id = @id FOR UPDATE
