SELECT name, setting FROM pg_settings
WHERE (name IN ('fsync', 'full_page_writes') AND setting = 'off')
   OR (name = 'synchronous_commit' AND setting IN ('local', 'remote_write')
       AND current_setting('synchronous_standby_names') <> '')
