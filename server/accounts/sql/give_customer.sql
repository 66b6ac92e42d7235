INSERT INTO customers (account, hash, users) SELECT name, @hash, ARRAY[@user_id::text] FROM accounts
ON CONFLICT (account, hash) DO UPDATE SET users = excluded.users
RETURNING 1
