INSERT INTO api_keys (id, user_id, secret_hash) VALUES ($1::text, $2::text, $3::bytea)
