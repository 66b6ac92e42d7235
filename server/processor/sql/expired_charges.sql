SELECT {{processor/operation_columns}} FROM operations o
WHERE kind = 'charge' AND NOT may_have_charged AND begin_by <= now() LIMIT @count
