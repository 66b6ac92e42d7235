SELECT position, kind, moved, gross, currency, processor_reference, created_at
FROM @wanted JOIN settlements s ON s.user_id = wanted.user_id AND s.payment_id = wanted.id
/*citus WHERE s.user_id = ANY (@wanted.user_id) */
