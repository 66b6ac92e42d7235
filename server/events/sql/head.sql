SELECT last_sequence FROM feeds WHERE user_id = @user_id
