-- name: find_staff
SELECT * FROM staff WHERE address = ANY (@wanted.address)

-- name: list_staff
SELECT * FROM staff ORDER BY address

-- name: add_staff
INSERT INTO staff (address, users, scopes) VALUES (@address, @users::jsonb, @scopes)
ON CONFLICT (address) DO UPDATE SET users = excluded.users, scopes = excluded.scopes
RETURNING created_at = now() AS is_new

-- name: remove_staff
DELETE FROM staff WHERE address = @address RETURNING 1
