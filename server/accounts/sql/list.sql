SELECT * FROM accounts ORDER BY name
