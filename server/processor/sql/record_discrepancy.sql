INSERT INTO discrepancies (created_at, amount, id, kind, user_id, payment_id, currency, processor,
                           processor_reference)
VALUES (now(), @amount, @id, @kind, @user_id, @payment_id, @currency, @processor, @reference)
ON CONFLICT DO NOTHING
RETURNING 1
