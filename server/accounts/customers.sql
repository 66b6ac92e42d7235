-- name: claim_customers
-- Of two who are new to a customer, the earlier payment wins: ids sort by time.
INSERT INTO customers (account, hash, users)
SELECT DISTINCT ON (hash) @account, hash, ARRAY[user_id] FROM @uses ORDER BY hash, payment_id COLLATE "C"
ON CONFLICT DO NOTHING

-- name: own_customers
SELECT position FROM @uses JOIN customers c ON c.account = @account AND c.hash = uses.hash
WHERE user_id = ANY (users)

-- name: give_customer
INSERT INTO customers (account, hash, users) SELECT name, @hash, ARRAY[@user_id::text] FROM accounts
ON CONFLICT (account, hash) DO UPDATE SET users = excluded.users
RETURNING 1
