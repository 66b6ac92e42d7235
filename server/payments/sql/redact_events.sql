UPDATE $table e SET resource = erased.resource, related = coalesce(erased.related, e.related)
FROM @erased WHERE e.user_id = @user_id AND e.$number = erased.number AND e.$number = ANY (@erased.number)
