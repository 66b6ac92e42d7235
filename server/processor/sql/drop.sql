DELETE FROM operations o USING @wanted
WHERE o.user_id = wanted.user_id AND o.resource_id = wanted.id
      /*citus AND o.user_id = ANY (@wanted.user_id) */
