-- A later release's kinds are left to it.
processor = @processor AND due_at BETWEEN @since AND now() AND kind = ANY (string_to_array(@kinds, ','))
