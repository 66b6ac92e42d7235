-- A stored resource begins with its id, and a refund or a dispute goes on with its payment's: each
-- a tag, a length and 36 characters.
substr(resource, CASE WHEN starts_with(type, 'payment.') THEN 3 ELSE 41 END, 36)
