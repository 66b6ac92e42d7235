-- name: tried_accounts
SELECT position, account FROM @wanted JOIN customers USING (hash) WHERE user_id = ANY (users)

-- name: paid_accounts
SELECT {{payments/account_of_payment}} AS account, bool_or(status NOT IN ('FAILED', 'CANCELED')) AS has_paid
FROM (SELECT * FROM payments
      WHERE user_id = @user_id AND customer COLLATE "C" = @customer AND customer <> '' AND processor <> ''
      ORDER BY created_at DESC LIMIT 100) AS p
GROUP BY 1
