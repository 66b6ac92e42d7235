SELECT {{payments/refund_columns}} FROM @wanted JOIN refunds r USING (user_id, id)
/*citus WHERE r.user_id = ANY (@wanted.user_id) */
