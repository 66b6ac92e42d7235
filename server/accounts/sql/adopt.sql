UPDATE accounts
SET id = DEFAULT, live = @live, identity = @identity, known_payment = '', needs_identity = false,
    adopted_at = now()
WHERE id = @id
RETURNING *
