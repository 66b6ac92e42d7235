SELECT last_sequence FROM feeds WHERE user_id = $1::text
