SELECT position
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS w (user_id, id, position)
JOIN payments USING (user_id, id)
WHERE status <> 'PROCESSING'
