SELECT {{payments/payment_columns}} FROM payments p WHERE user_id = @user_id AND id = @id
