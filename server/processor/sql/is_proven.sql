EXISTS (SELECT FROM accounts WHERE id = @account_id)
