inserted AS (
  INSERT INTO orders (created_at, quantity, user_id, id, item)
  SELECT now(), quantity, user_id, id, item
  FROM unnest($3::text[], $6::text[], $9::text[], $10::bigint[])
    WITH ORDINALITY AS o (user_id, id, item, quantity, position)
  WHERE position NOT IN (SELECT position FROM lost)
)
