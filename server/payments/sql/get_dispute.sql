SELECT {{payments/dispute_columns}} FROM disputes d WHERE user_id = @user_id AND id = @id
