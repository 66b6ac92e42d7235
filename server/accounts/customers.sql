-- name: claim_customers
-- Of two who are new to a customer, the earlier payment wins: ids sort by time.
INSERT INTO customers (account, hash, users)
SELECT DISTINCT ON (hash, account) account, hash, ARRAY[user_id] FROM @uses 
ORDER BY hash, account, payment_id COLLATE "C"
ON CONFLICT DO NOTHING

-- name: own_customers
SELECT position FROM @uses JOIN customers c ON c.account = uses.account AND c.hash = uses.hash
WHERE user_id = ANY (users)

-- name: give_customer
INSERT INTO customers (account, hash, users) SELECT name, @hash, ARRAY[@user_id::text] FROM accounts
WHERE CASE @account WHEN '' THEN sealed_credentials IS NULL OR name IN (SELECT account FROM customers WHERE hash = @hash)
                    ELSE name = @account END
ON CONFLICT (account, hash) DO UPDATE SET users = excluded.users
RETURNING 1
