UPDATE processor_cursors
SET cursor = @cursor, leased_until = now() + @pause,
    synced_at = CASE WHEN @pass_is_over THEN pass_began_at ELSE synced_at END,
    pass_began_at = CASE WHEN NOT @pass_is_over THEN pass_began_at END
WHERE name = @name AND lease = @lease AND pass_began_at IS NOT NULL
