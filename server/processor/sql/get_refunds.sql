SELECT {{payments/refund_columns}} FROM @wanted JOIN refunds r USING (user_id, id)
