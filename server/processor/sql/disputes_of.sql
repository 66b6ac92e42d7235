SELECT position, {{payments/dispute_columns}}
FROM @wanted JOIN disputes d ON d.user_id = wanted.user_id AND d.payment_id = wanted.id
/*citus WHERE d.user_id = ANY (@wanted.user_id) */
