SELECT lease_operations(@any_user, @schema, @duration, @wanted.user_id, @wanted.id, @prepares) AS rows
