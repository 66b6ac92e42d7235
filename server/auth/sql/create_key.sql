INSERT INTO api_keys (id, user_id, secret_hash, label, scopes)
VALUES (@id, @user_id, @secret_hash, @label, @scopes)
