DELETE FROM operations o USING @reports
WHERE o.user_id = reports.user_id AND o.resource_id = reports.resource_id AND o.id = reports.id
  AND o.lease = reports.lease AND o.kind = reports.kind
  /*citus AND o.user_id = ANY (@reports.user_id) */
RETURNING reports.position
