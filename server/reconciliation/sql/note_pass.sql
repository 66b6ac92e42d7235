UPDATE accounts SET lines_through = @through WHERE name = @name
