SELECT position, kind
FROM @wanted JOIN operations o ON o.user_id = wanted.user_id AND o.resource_id = wanted.id
/*citus WHERE o.user_id = ANY (@wanted.user_id) */
