-- Events are written here with their change, and numbered in a step of their own, so that no lock
-- of a user is held through a call's commit.
CREATE TABLE pending_events (
  created_at timestamptz NOT NULL,
  -- A value of event_serial, taken after the change's locks, plus the event's place in its batch.
  serial bigint NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  type text NOT NULL,
  resource bytea NOT NULL,
  related_payment bytea,
  PRIMARY KEY (user_id, serial)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
        autovacuum_vacuum_cost_delay = 0, autovacuum_analyze_threshold = 2000000000,
        vacuum_truncate = false);
COMMENT ON TABLE pending_events IS 'Oncepay: by user';
CREATE SEQUENCE event_serial INCREMENT BY 65536;

-- For an event about a refund, its payment as that then was.
ALTER TABLE events ADD related_payment bytea;
ALTER TABLE feeds RENAME TO feed_heads;

-- Moves these users' pending events into their feeds, passing over a feed that is being numbered,
-- and returns how many. It stops at `most`. On Citus, it runs on the worker of `any_user`.
CREATE FUNCTION number_events(any_user text, schema_name text, users text[], most bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  owner text;
  head bigint;
  through bigint;
  moved bigint;
  total bigint := 0;
BEGIN
  PERFORM set_config('search_path', schema_name, true);
  FOREACH owner IN ARRAY users LOOP
    SELECT last_sequence INTO head FROM feed_heads WHERE user_id = owner FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
      CONTINUE WHEN EXISTS (SELECT FROM feed_heads WHERE user_id = owner);
      INSERT INTO feed_heads (last_sequence, user_id) VALUES (0, owner) ON CONFLICT DO NOTHING;
      CONTINUE WHEN NOT FOUND;
      head := 0;
    END IF;
    SELECT serial INTO through FROM pending_events WHERE user_id = owner
    ORDER BY serial OFFSET most - total - 1 LIMIT 1;
    WITH taken AS (
      DELETE FROM pending_events
      WHERE user_id = owner AND serial <= coalesce(through, 9223372036854775807)
      RETURNING *
    )
    INSERT INTO events (created_at, sequence, user_id, type, resource, related_payment)
    SELECT created_at, head + row_number() OVER (ORDER BY serial), owner, type, resource,
           related_payment
    FROM taken;
    GET DIAGNOSTICS moved = ROW_COUNT;
    CONTINUE WHEN moved = 0;
    UPDATE feed_heads SET last_sequence = head + moved WHERE user_id = owner;
    total := total + moved;
    EXIT WHEN total >= most;
  END LOOP;
  RETURN total;
END
$$;
COMMENT ON FUNCTION number_events IS 'Oncepay: by user';

-- Release 0.1.0 numbers its own events, and reads the end of a feed, through the name `feeds`. That
-- is right only for a user with nothing pending. Otherwise it meets what it takes for a lock: it
-- tries again, or answers UNAVAILABLE.
CREATE FUNCTION check_nothing_pending(owner text) RETURNS boolean LANGUAGE plpgsql STABLE
COST 10000 AS $$
BEGIN
  IF EXISTS (SELECT FROM pending_events WHERE user_id = owner) THEN
    RAISE lock_not_available USING MESSAGE = 'a later release has events to number';
  END IF;
  RETURN true;
END
$$;
-- A read must also not miss a feed that has yet to get its row. Writes pass over this inner view.
CREATE VIEW feeds_once_all_have_rows AS
SELECT * FROM feed_heads
WHERE (SELECT bool_and(check_nothing_pending(user_id)) IS NOT FALSE FROM pending_events p
       WHERE NOT EXISTS (SELECT FROM feed_heads h WHERE h.user_id = p.user_id));
CREATE VIEW feeds AS
SELECT * FROM feeds_once_all_have_rows WHERE check_nothing_pending(user_id)
WITH LOCAL CHECK OPTION;

-- Work from a batch gives way to that of single calls.
ALTER TABLE operations ADD bulk boolean NOT NULL DEFAULT false,
  SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
       autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);

-- The replicas that share a processor's rate, and the last slowdown that each has called for.
CREATE TABLE processor_senders (
  seen_at timestamptz NOT NULL,
  slowed_at timestamptz NOT NULL,
  -- Requests in a thousand seconds, from all replicas together.
  slowed_to bigint NOT NULL,
  id text COLLATE "C" PRIMARY KEY,
  processor text NOT NULL
) WITH (fillfactor = 10);
