SELECT {{payments/refund_columns}} FROM refunds r WHERE user_id = @user_id AND id = @id
