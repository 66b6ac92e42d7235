-- Events are written here with their change, and numbered in a step of their own, so that no lock
-- of a user is held through a call's commit.
CREATE TABLE pending_events (
  created_at timestamptz NOT NULL,
  -- A value of event_serial, taken after the change's locks, plus the event's place in its batch.
  serial bigint NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  type text NOT NULL,
  resource bytea NOT NULL,
  related bytea,
  PRIMARY KEY (user_id, serial)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
        autovacuum_vacuum_cost_delay = 0, autovacuum_analyze_threshold = 2000000000,
        vacuum_truncate = false);
COMMENT ON TABLE pending_events IS 'Oncepay: by user';
CREATE SEQUENCE event_serial INCREMENT BY 65536;

-- For an event about a refund, its payment as that then was. For one about a dispute, the dispute,
-- and `resource` is the payment: release 0.1.0 takes every resource but a refund for a payment.
ALTER TABLE events ADD related bytea;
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
    INSERT INTO events (created_at, sequence, user_id, type, resource, related)
    SELECT created_at, head + row_number() OVER (ORDER BY serial), owner, type, resource,
           related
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

-- The short way for a create on Citus, where one statement over many users visits every shard. It
-- runs on the worker of `any_user`, and makes only payments whose key and reference are free; the
-- rest take the usual way. Returns those that it has made, as a JSON array of rows.
CREATE FUNCTION create_payments(
  any_user text, schema_name text, ttl interval, first_serial bigint, in_bulk boolean,
  key_hashes bytea[], requests bytea[], user_ids text[], ids text[], amounts bigint[],
  currencies text[], statuses text[], manual_captures boolean[], descriptions text[],
  metadatas text[], refs text[], payment_methods text[], customers text[], processors text[],
  return_urls text[], off_sessions boolean[], event_types text[], resources bytea[], owed_ids text[],
  owed_kinds text[], owed_amounts bigint[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  start timestamptz := now();
  expiry timestamptz := now() + ttl;
  result jsonb[] := '{}';
  n record;
BEGIN
  PERFORM set_config('search_path', schema_name, true);
  FOR n IN
    SELECT *, status_name::payment_status AS status, metadata_text::jsonb AS metadata,
           first_serial + position AS serial
    FROM unnest(key_hashes, requests, user_ids, ids, amounts, currencies, statuses, manual_captures,
                descriptions, metadatas, refs, payment_methods, customers, processors, return_urls,
                off_sessions, event_types, resources, owed_ids, owed_kinds, owed_amounts)
    WITH ORDINALITY AS given
      (key_hash, request, user_id, id, amount, currency, status_name, manual_capture, description,
       metadata_text, reference, payment_method, customer, processor, return_url, off_session,
       event_type, resource, owed_id, owed_kind, owed_amount, position)
    ORDER BY user_id COLLATE "C", key_hash
  LOOP
    IF n.reference IS NOT NULL THEN
      PERFORM FROM payments
      WHERE user_id = n.user_id AND reference = n.reference AND status NOT IN ('FAILED', 'CANCELED');
      CONTINUE WHEN FOUND;
    END IF;
    IF n.key_hash IS NOT NULL THEN
      INSERT INTO idempotency_keys
        (created_at, expires_at, user_id, key_hash, resource_id, request, answer)
      VALUES (start, expiry, n.user_id, n.key_hash, n.id, n.request, n.resource)
      ON CONFLICT DO NOTHING;
      CONTINUE WHEN NOT FOUND;
    END IF;
    INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id,
                          currency, description, metadata, reference, payment_method, customer,
                          processor, return_url, off_session)
    VALUES (start, start, n.amount, n.status, n.manual_capture, n.user_id, n.id, n.currency,
            n.description, n.metadata, n.reference, n.payment_method, n.customer, n.processor,
            n.return_url, n.off_session);
    IF n.owed_id IS NOT NULL THEN
      INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                              processor, bulk)
      VALUES (start, start, n.user_id, n.id, n.id, n.owed_id, n.owed_kind, n.owed_amount,
              n.processor, in_bulk);
    END IF;
    INSERT INTO pending_events (created_at, serial, user_id, type, resource)
    VALUES (start, n.serial, n.user_id, n.event_type, n.resource);
    result := result || jsonb_build_object('position', n.position, 'now', start);
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION create_payments IS 'Oncepay: by user';

-- The short way for a change on Citus: read_payments, decide in the server, and take_steps. These,
-- and lease_operations, run on the worker of `any_user`, and return rows as a JSON array.
CREATE FUNCTION read_payments(any_user text, schema_name text, user_ids text[], ids text[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result jsonb[] := '{}';
  n record;
  payment record;
BEGIN
  PERFORM set_config('search_path', schema_name, true);
  FOR n IN SELECT * FROM unnest(user_ids, ids) WITH ORDINALITY AS given (user_id, id, position) LOOP
    SELECT * INTO payment FROM payments WHERE user_id = n.user_id AND id = n.id;
    CONTINUE WHEN NOT FOUND;
    result := result || (to_jsonb(payment) ||
                         jsonb_build_object('position', n.position, 'read_at', clock_timestamp()));
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION read_payments IS 'Oncepay: by user';

-- Takes each step whose payment is still as it was read, whose key is free, and whose operation is
-- still under its lease. The rest take the usual way.
CREATE FUNCTION take_steps(
  any_user text, schema_name text, ttl interval, first_serial bigint, read_versions timestamptz[],
  key_hashes bytea[], requests bytea[], closed_ids text[], closed_leases bigint[], user_ids text[],
  ids text[], updated_ats timestamptz[], statuses text[], captured_amounts bigint[],
  failure_codes text[], processors text[], processor_references text[], payment_methods text[],
  customers text[], failure_messages text[], return_urls text[], off_sessions boolean[],
  action_urls text[], action_expiries timestamptz[], captured_ats timestamptz[],
  capture_expiries timestamptz[], event_types text[], resources bytea[], owed_ids text[],
  owed_kinds text[], owed_amounts bigint[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  start timestamptz := now();
  expiry timestamptz := now() + ttl;
  result jsonb[] := '{}';
  n record;
BEGIN
  PERFORM set_config('search_path', schema_name, true);
  FOR n IN
    SELECT *, status_name::payment_status AS status, first_serial + position AS serial
    FROM unnest(read_versions, key_hashes, requests, closed_ids, closed_leases, user_ids, ids,
                updated_ats, statuses, captured_amounts, failure_codes, processors,
                processor_references, payment_methods, customers, failure_messages, return_urls,
                off_sessions, action_urls, action_expiries, captured_ats, capture_expiries,
                event_types, resources, owed_ids, owed_kinds, owed_amounts) WITH ORDINALITY AS given
      (read_version, key_hash, request, closed_id, closed_lease, user_id, id, updated_at,
       status_name, captured_amount, failure_code, processor, processor_reference, payment_method,
       customer, failure_message, return_url, off_session, action_url, action_expires_at,
       captured_at, capture_expires_at, event_type, resource, owed_id, owed_kind, owed_amount,
       position)
  LOOP
    PERFORM FROM payments WHERE user_id = n.user_id AND id = n.id AND updated_at = n.read_version
    FOR NO KEY UPDATE SKIP LOCKED;
    CONTINUE WHEN NOT FOUND;
    IF n.closed_id <> '' THEN
      DELETE FROM operations
      WHERE user_id = n.user_id AND resource_id = n.id AND id = n.closed_id AND lease = n.closed_lease;
      CONTINUE WHEN NOT FOUND;
    ELSIF n.key_hash IS NOT NULL THEN
      INSERT INTO idempotency_keys
        (created_at, expires_at, user_id, key_hash, resource_id, request, answer)
      VALUES (start, expiry, n.user_id, n.key_hash, n.id, n.request, n.resource)
      ON CONFLICT DO NOTHING;
      CONTINUE WHEN NOT FOUND;
    END IF;
    UPDATE payments
    SET updated_at = n.updated_at, status = n.status, captured_amount = n.captured_amount,
        failure_code = n.failure_code, processor = n.processor,
        processor_reference = n.processor_reference, payment_method = n.payment_method,
        customer = n.customer, failure_message = n.failure_message, return_url = n.return_url,
        off_session = n.off_session, action_url = n.action_url,
        action_expires_at = n.action_expires_at, captured_at = n.captured_at,
        capture_expires_at = n.capture_expires_at
    WHERE user_id = n.user_id AND id = n.id;
    IF n.owed_id IS NOT NULL THEN
      INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                              processor)
      VALUES (start, start, n.user_id, n.id, n.id, n.owed_id, n.owed_kind, n.owed_amount, n.processor);
    END IF;
    INSERT INTO pending_events (created_at, serial, user_id, type, resource)
    VALUES (start, n.serial, n.user_id, n.event_type, n.resource);
    result := result || jsonb_build_object('position', n.position, 'now', start);
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION take_steps IS 'Oncepay: by user';

-- The guard on the update is enough to keep two replicas from one operation.
CREATE FUNCTION lease_operations(any_user text, schema_name text, duration interval,
                                 user_ids text[], resource_ids text[])
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  start timestamptz := now();
  until timestamptz := now() + duration;
  result jsonb[] := '{}';
  n record;
  leased record;
  payment record;
BEGIN
  PERFORM set_config('search_path', schema_name, true);
  FOR n IN SELECT * FROM unnest(user_ids, resource_ids) WITH ORDINALITY AS given (user_id, id, position)
  LOOP
    UPDATE operations o SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = until
    WHERE user_id = n.user_id AND resource_id = n.id AND due_at <= start
    RETURNING id AS operation_id, kind, resource_id, payment_id, amount AS operation_amount, lease,
              attempts, processor_reference AS operation_reference, bulk INTO leased;
    CONTINUE WHEN NOT FOUND;
    SELECT * INTO payment FROM payments WHERE user_id = n.user_id AND id = leased.payment_id;
    result := result || (to_jsonb(payment) || to_jsonb(leased) || jsonb_build_object('position', n.position));
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION lease_operations IS 'Oncepay: by user';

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

-- Citus cannot run that view, so there it always refuses; see distribute_new_tables.sql.
CREATE FUNCTION refuse_old_release() RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RAISE lock_not_available USING MESSAGE = 'a later release keeps the feeds';
END
$$;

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
