-- Of two who are new to a customer, the earlier payment wins: ids sort by time.
INSERT INTO customers (account, hash, users)
SELECT DISTINCT ON (hash) @account, hash, ARRAY[user_id] FROM @uses ORDER BY hash, payment_id COLLATE "C"
ON CONFLICT DO NOTHING
