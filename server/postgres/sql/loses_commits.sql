-- Just after start-up, these let a commit return before the synchronous standby has it.
SELECT current_setting('server_version') AS version, needed
FROM (VALUES (0, 150013, '15.13'), (160000, 160009, '16.9'), (170000, 170005, '17.5')) AS v (first, mended, needed)
WHERE current_setting('server_version_num')::int BETWEEN first AND mended - 1
  AND current_setting('synchronous_standby_names') <> ''
