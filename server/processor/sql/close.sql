DELETE FROM operations o
USING unnest($1::text[], $2::text[], $3::text[], $4::bigint[])
  WITH ORDINALITY AS r (user_id, resource_id, id, lease, position)
WHERE o.user_id = r.user_id AND o.resource_id = r.resource_id AND o.id = r.id AND o.lease = r.lease
RETURNING r.position
