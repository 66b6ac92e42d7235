-- name: name_payers
INSERT INTO payers (user_id, account, hash, name)
SELECT user_id, account, hash, name FROM @wanted ORDER BY user_id, hash, account
ON CONFLICT DO NOTHING

-- name: read_payers
SELECT position, p.name, p.customer FROM @wanted JOIN payers p USING (user_id, hash, account)
/*citus WHERE p.user_id = ANY (@wanted.user_id) */

-- name: note_customer
UPDATE payers SET customer = @made
WHERE user_id = @user_id AND hash = @hash AND account = @account AND customer = @known
