SELECT min(sequence) AS first FROM events WHERE user_id = @user_id AND sequence > @after
