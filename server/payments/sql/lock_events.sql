SELECT $number AS number, type, resource, related_payment FROM $table
WHERE user_id = @user_id AND {{events/payment_of_event}} = convert_to(@id, 'UTF8') AND $number > @after
ORDER BY $number LIMIT @count FOR UPDATE
