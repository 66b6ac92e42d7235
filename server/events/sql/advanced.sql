SELECT position FROM @waits JOIN feeds USING (user_id) WHERE last_sequence <> subject::bigint
