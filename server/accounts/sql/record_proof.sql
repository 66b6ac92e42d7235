UPDATE accounts
SET live = @live, identity = @identity, known_payment = @known_payment,
    needs_identity = needs_identity OR @needs_identity
WHERE id = @id AND coalesce(live, @live) = @live AND identity IN ('', @identity)
  AND known_payment IN ('', @known_payment)
RETURNING 1
