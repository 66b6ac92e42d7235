UPDATE $table e SET resource = erased.resource, related_payment = erased.related_payment
FROM @erased WHERE e.user_id = @user_id AND e.$number = erased.number AND e.$number = ANY (@erased.number)
