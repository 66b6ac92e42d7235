SELECT number_events(@any_user, @schema, @users.id, @most) AS moved
