-- Shuts out the replicas of earlier releases, and changes what they would misread. Calls wait for
-- it, so it rewrites few rows.

UPDATE oldest_release SET version = '0.3.0';

-- The fields that a redaction has erased from the request, with spaces between.
ALTER TABLE idempotency_keys ADD erased_fields text;

ALTER TABLE payments ADD charge_expires_at timestamptz;

-- A replica that has yet to see the new version cannot write or send anything without the old names
-- of these three columns.
ALTER TABLE operations RENAME processor TO account;
ALTER TABLE pending_events RENAME related TO related_payment;
ALTER TABLE events RENAME related TO related_payment;

ALTER TABLE operations
  -- After this, no request is sent that could begin to move its money. Every charge has one.
  ADD begin_by timestamptz,
  -- Of a charge: a lease has allowed a request that could charge it.
  ADD may_have_charged boolean NOT NULL DEFAULT false;

ALTER TABLE disputes ADD withdrawn_amount bigint NOT NULL DEFAULT 0;

ALTER TABLE webhook_endpoints
  ADD actor text NOT NULL DEFAULT '',
  -- The fingerprints of the keys that its secrets derive from. Empty: signing_key.inherited.
  ADD signing_key_id text NOT NULL DEFAULT '',
  ADD previous_signing_key_id text NOT NULL DEFAULT '';

CREATE TABLE signing_key (
  -- Of the key that every replica must have, if it has any.
  fingerprint text NOT NULL,
  -- Of the key that was in use before endpoints named theirs.
  inherited text NOT NULL,
  is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row)
);

-- One merchant account at one processor. Payments and operations hold its name.
CREATE TABLE accounts (
  -- Payments from before this time may be those of another merchant account.
  adopted_at timestamptz,
  -- Every line of the processor's book from before this time has been fetched.
  lines_through timestamptz,
  -- NULL until a key has shown which it is.
  live boolean,
  -- A key that may not read its account has proved to be another's, so no such key is trusted.
  needs_identity boolean NOT NULL DEFAULT false,
  name text COLLATE "C" PRIMARY KEY,
  processor text NOT NULL,
  -- Changes when the name comes to stand for another account, which voids every replica's proof.
  id text NOT NULL DEFAULT gen_random_uuid(),
  -- The processor's ids for the account, and for one of its payments. Empty until they are known.
  identity text NOT NULL DEFAULT '',
  known_payment text NOT NULL DEFAULT ''
);
INSERT INTO accounts (name, processor, live)
SELECT processor, processor, CASE processor WHEN 'sandbox' THEN false END
FROM payments WHERE processor <> '' GROUP BY processor;

-- What 0011 did, for the payments that have changed since it began.
WITH recent AS MATERIALIZED (
  SELECT user_id, id, status, processor, processor_reference, customer, failure_message FROM payments
  WHERE updated_at > (SELECT applied_at - interval '1 minute' FROM schema_migrations
                      WHERE name = '0010_customers')
    AND (customer <> '' OR status = 'FAILED')
),
owned AS (
  INSERT INTO customers AS c (account, hash, users)
  SELECT processor, sha256(convert_to(customer, 'UTF8')), array_agg(DISTINCT user_id) FROM recent
  WHERE customer <> '' AND processor <> '' GROUP BY 1, 2
  ON CONFLICT (account, hash) DO UPDATE SET users = c.users || excluded.users
  WHERE NOT c.users @> excluded.users
)
INSERT INTO looks (due_at, urgency, user_id, payment_id, processor)
SELECT now(), 2, user_id, id, processor FROM recent
WHERE status = 'FAILED' AND processor = 'stripe' AND processor_reference <> '' AND failure_message = ''
ON CONFLICT DO NOTHING;
UPDATE payments SET captured_at = updated_at WHERE captured_amount > 0 AND captured_at IS NULL;

UPDATE payments SET status = 'REQUIRES_ACTION' WHERE status = 'PROCESSING' AND action_url IS NOT NULL;

-- A charge that is owed gets the default time-out, from now.
WITH owed AS MATERIALIZED (
  SELECT o.user_id, o.resource_id,
         now() + CASE WHEN bulk OR off_session THEN interval '24 hours' ELSE interval '10 minutes' END AS expiry
  FROM operations o JOIN payments p ON p.user_id = o.user_id AND p.id = o.resource_id
  WHERE kind IN ('charge', 'charge_with_presence')
),
shown AS (
  UPDATE payments p SET charge_expires_at = expiry FROM owed
  WHERE p.user_id = owed.user_id AND p.id = owed.resource_id
)
UPDATE operations o
SET kind = 'charge', begin_by = expiry,
    may_have_charged = lease > 0 AND (account <> 'stripe' OR processor_reference <> '')
FROM owed WHERE o.user_id = owed.user_id AND o.resource_id = owed.resource_id;

UPDATE disputes SET withdrawn_amount = amount WHERE NOT inquiry AND status IN ('OPEN', 'LOST');

-- An event about a dispute now holds the dispute as its resource, as a refund's does.
UPDATE pending_events SET resource = related_payment, related_payment = resource
WHERE starts_with(type, 'dispute.');
UPDATE events e SET resource = related_payment, related_payment = resource FROM disputes d
WHERE e.user_id = d.user_id AND starts_with(type, 'dispute.')
  AND substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36)
      = decode(d.payment_id, 'escape');

-- A redacted request began with those fields' names, between two NULs.
UPDATE idempotency_keys
SET erased_fields = encode(substr(request, 2, position('\x00' IN substr(request, 2)) - 1), 'escape'),
    request = substr(request, position('\x00' IN substr(request, 2)) + 2)
WHERE substr(request, 1, 1) = '\x00';

-- Every key is now stored as those with scopes were: as the hash of its hash.
UPDATE api_keys SET secret_hash = sha256(secret_hash) WHERE scopes = '';

DROP INDEX payments_by_capture_time;
DROP INDEX events_by_payment;
DROP VIEW feeds;
DROP VIEW IF EXISTS feeds_once_all_have_rows;
DROP FUNCTION check_nothing_pending;
DROP FUNCTION refuse_old_release;

-- The functions of 0003, which describes them, with the new columns.

CREATE OR REPLACE FUNCTION number_events(any_user text, schema_name text, users text[], most bigint)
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

DROP FUNCTION create_payments;
CREATE FUNCTION create_payments(
  any_user text, schema_name text, ttl interval, first_serial bigint, in_bulk boolean,
  key_hashes bytea[], requests bytea[], user_ids text[], ids text[], amounts bigint[],
  currencies text[], statuses text[], manual_captures boolean[], descriptions text[],
  metadatas text[], refs text[], payment_methods text[], customers text[], processors text[],
  return_urls text[], off_sessions boolean[], event_types text[], resources bytea[], owed_ids text[],
  owed_kinds text[], owed_amounts bigint[], charge_timeouts interval[])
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
           first_serial + position AS serial, start + charge_timeout AS charge_expires_at
    FROM unnest(key_hashes, requests, user_ids, ids, amounts, currencies, statuses, manual_captures,
                descriptions, metadatas, refs, payment_methods, customers, processors, return_urls,
                off_sessions, event_types, resources, owed_ids, owed_kinds, owed_amounts,
                charge_timeouts)
    WITH ORDINALITY AS given
      (key_hash, request, user_id, id, amount, currency, status_name, manual_capture, description,
       metadata_text, reference, payment_method, customer, processor, return_url, off_session,
       event_type, resource, owed_id, owed_kind, owed_amount, charge_timeout, position)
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
                          processor, return_url, off_session, charge_expires_at)
    VALUES (start, start, n.amount, n.status, n.manual_capture, n.user_id, n.id, n.currency,
            n.description, n.metadata, n.reference, n.payment_method, n.customer, n.processor,
            n.return_url, n.off_session, n.charge_expires_at);
    IF n.owed_id IS NOT NULL THEN
      INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                              account, bulk, begin_by)
      VALUES (start, start, n.user_id, n.id, n.id, n.owed_id, n.owed_kind, n.owed_amount,
              n.processor, in_bulk, n.charge_expires_at);
    END IF;
    INSERT INTO pending_events (created_at, serial, user_id, type, resource)
    VALUES (start, n.serial, n.user_id, n.event_type, n.resource);
    result := result || jsonb_build_object('position', n.position, 'now', start);
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION create_payments IS 'Oncepay: by user';

DROP FUNCTION take_steps;
CREATE FUNCTION take_steps(
  any_user text, schema_name text, ttl interval, first_serial bigint, read_versions timestamptz[],
  key_hashes bytea[], requests bytea[], closed_ids text[], closed_leases bigint[], user_ids text[],
  ids text[], updated_ats timestamptz[], statuses text[], captured_amounts bigint[],
  failure_codes text[], processors text[], processor_references text[], payment_methods text[],
  customers text[], failure_messages text[], return_urls text[], off_sessions boolean[],
  action_urls text[], action_expiries timestamptz[], captured_ats timestamptz[],
  capture_expiries timestamptz[], event_types text[], resources bytea[], owed_ids text[],
  owed_kinds text[], owed_amounts bigint[], charge_expiries timestamptz[], closed_kinds text[])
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
                event_types, resources, owed_ids, owed_kinds, owed_amounts, charge_expiries,
                closed_kinds) WITH ORDINALITY AS given
      (read_version, key_hash, request, closed_id, closed_lease, user_id, id, updated_at,
       status_name, captured_amount, failure_code, processor, processor_reference, payment_method,
       customer, failure_message, return_url, off_session, action_url, action_expires_at,
       captured_at, capture_expires_at, event_type, resource, owed_id, owed_kind, owed_amount,
       charge_expires_at, closed_kind, position)
  LOOP
    PERFORM FROM payments WHERE user_id = n.user_id AND id = n.id AND updated_at = n.read_version
    FOR NO KEY UPDATE SKIP LOCKED;
    CONTINUE WHEN NOT FOUND;
    IF n.closed_id <> '' THEN
      DELETE FROM operations
      WHERE user_id = n.user_id AND resource_id = n.id AND id = n.closed_id AND lease = n.closed_lease
        AND kind = n.closed_kind;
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
        capture_expires_at = n.capture_expires_at, charge_expires_at = n.charge_expires_at
    WHERE user_id = n.user_id AND id = n.id;
    IF n.owed_id IS NOT NULL THEN
      INSERT INTO operations (created_at, due_at, user_id, resource_id, payment_id, id, kind, amount,
                              account, begin_by)
      VALUES (start, start, n.user_id, n.id, n.id, n.owed_id, n.owed_kind, n.owed_amount, n.processor,
              n.charge_expires_at);
    END IF;
    INSERT INTO pending_events (created_at, serial, user_id, type, resource)
    VALUES (start, n.serial, n.user_id, n.event_type, n.resource);
    result := result || jsonb_build_object('position', n.position, 'now', start);
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION take_steps IS 'Oncepay: by user';

DROP FUNCTION lease_operations;
CREATE FUNCTION lease_operations(any_user text, schema_name text, duration interval,
                                 user_ids text[], resource_ids text[], prepares boolean)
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
    UPDATE operations o SET lease = o.lease + 1, attempts = o.attempts + 1, leased = true, due_at = until,
                            may_have_charged = may_have_charged OR processor_reference <> '' OR NOT prepares
    WHERE user_id = n.user_id AND resource_id = n.id AND due_at <= start
    RETURNING id AS operation_id, kind, resource_id, payment_id, amount AS operation_amount, lease,
              attempts, processor_reference AS operation_reference, bulk, begin_by, start AS now
    INTO leased;
    CONTINUE WHEN NOT FOUND;
    SELECT * INTO payment FROM payments WHERE user_id = n.user_id AND id = leased.payment_id;
    result := result || (to_jsonb(payment) || to_jsonb(leased) || jsonb_build_object('position', n.position));
  END LOOP;
  RETURN to_jsonb(result);
END
$$;
COMMENT ON FUNCTION lease_operations IS 'Oncepay: by user';
