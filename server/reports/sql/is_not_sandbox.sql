NOT EXISTS (SELECT FROM payments WHERE user_id = @user_id AND id = part.payment_id AND processor = 'sandbox')
