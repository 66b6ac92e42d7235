SELECT $refund
FROM unnest($1::text[], $2::text[]) AS wanted (user_id, id) JOIN refunds r USING (user_id, id)
