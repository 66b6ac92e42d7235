SELECT EXISTS (SELECT FROM payments WHERE user_id = @user_id AND id = @payment_id)
