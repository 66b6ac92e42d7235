INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                        processor)
SELECT now(), now(), *
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[])
