UPDATE processor_cursors SET hurried = true WHERE name = @name AND NOT hurried
