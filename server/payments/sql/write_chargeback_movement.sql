INSERT INTO chargeback_movements (moved_at, amount, user_id, payment_id, currency)
VALUES (@moved_at, @amount, @user_id, @payment_id, @currency)
