UPDATE accounts SET live = @live, identity = @identity, known_payment = @known_payment
WHERE id = @id AND coalesce(live, @live) = @live AND identity IN ('', @identity)
  AND known_payment IN ('', @known_payment)
RETURNING 1
