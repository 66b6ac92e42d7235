INSERT INTO api_keys (id, user_id, secret_hash) VALUES (@id, @user_id, @secret_hash)
