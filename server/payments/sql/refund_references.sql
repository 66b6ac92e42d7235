SELECT position, id
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS c (user_id, reference, position)
JOIN refunds USING (user_id, reference)
WHERE status <> 'FAILED'
