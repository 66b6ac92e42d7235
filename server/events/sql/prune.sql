DELETE FROM events WHERE user_id = @user_id AND sequence BETWEEN @first AND @last
