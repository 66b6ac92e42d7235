-- The guard on the update is enough to keep two replicas from one operation.
WITH due AS (SELECT * FROM @wanted),
{{processor/take_lease}}
