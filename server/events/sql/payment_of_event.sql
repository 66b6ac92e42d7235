-- A stored resource begins with its id and a refund goes on with its payment's: each a tag, a
-- length and 36 characters. A dispute's event stores the payment.
substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36)
