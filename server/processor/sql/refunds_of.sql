SELECT position, {{payments/refund_columns}}
FROM @wanted JOIN refunds r ON r.user_id = wanted.user_id AND r.payment_id = wanted.id
/*citus WHERE r.user_id = ANY (@wanted.user_id) */
