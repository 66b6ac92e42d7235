INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                        processor)
SELECT now(), now(), user_id, resource_id, payment_id, owed_id, owed_kind, owed_amount, processor
FROM @owed_work
