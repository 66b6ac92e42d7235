UPDATE processor_cursors SET hurried = true WHERE processor = @processor AND NOT hurried
