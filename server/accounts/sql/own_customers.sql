SELECT position FROM @uses JOIN customers c ON c.account = @account AND c.hash = uses.hash
WHERE user_id = ANY (users)
