UPDATE schema_backfills SET cursor = @cursor WHERE name = @name
