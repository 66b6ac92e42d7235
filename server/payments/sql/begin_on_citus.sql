-- The serial comes from the coordinator, so that a feed's order survives the move of its shard.
WITH {{idempotency/horizon}}
SELECT time AS horizon, nextval('event_serial') AS serial FROM horizon
