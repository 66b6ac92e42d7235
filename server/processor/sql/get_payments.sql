SELECT position, {{payments/payment_columns}} FROM @wanted JOIN payments p USING (user_id, id)
/*citus WHERE p.user_id = ANY (@wanted.user_id) */
