INSERT INTO accounts (name, processor, live) VALUES (@name, @name, @live) RETURNING *
