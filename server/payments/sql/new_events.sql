new_events AS (
  SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])
    WITH ORDINALITY AS e (user_id, type, resource, position)
)
