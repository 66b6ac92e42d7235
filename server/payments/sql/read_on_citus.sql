SELECT read_payments(@any_user, @schema, @wanted.user_id, @wanted.id) AS rows
