SELECT position
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w (user_id, cursor, position)
JOIN feeds USING (user_id)
WHERE last_sequence <> cursor::bigint
