SELECT position, id
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS c (user_id, reference, position)
JOIN payments USING (user_id, reference)
WHERE status NOT IN ('FAILED', 'CANCELED')
