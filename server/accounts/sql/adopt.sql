UPDATE accounts
SET id = DEFAULT, live = @live, identity = @identity, known_payment = '', adopted_at = now()
WHERE id = @id
RETURNING *
