-- Shuts out the replicas of earlier releases, and changes what they would misread. Calls wait for
-- it, so it rewrites few rows.

UPDATE oldest_release SET version = '0.3.0';

-- The fields that a redaction has erased from the request, with spaces between.
ALTER TABLE idempotency_keys ADD erased_fields text;

ALTER TABLE payments
  ADD charge_expires_at timestamptz,
  ADD authorizes_first boolean NOT NULL DEFAULT false,
  ADD failure_advice text,
  -- As the API shows them. NULL where the other columns say it all.
  ADD attempts jsonb,
  ADD fallbacks jsonb,
  ADD hosted_page boolean NOT NULL DEFAULT false,
  ADD page_reference text,
  ADD action_timeout jsonb,
  ADD save_payment_method boolean NOT NULL DEFAULT false,
  ADD verify_only boolean NOT NULL DEFAULT false,
  ADD saved_method text,
  ADD method_type text,
  ADD method_brand text,
  ADD method_last4 text,
  ADD method_expiry_month integer,
  ADD method_expiry_year integer,
  DROP CONSTRAINT capture_within_amount;
-- Every row has passed the stricter check, so none is read.
ALTER TABLE payments ADD CONSTRAINT capture_within_amount
CHECK ((amount > 0 OR verify_only) AND captured_amount BETWEEN 0 AND amount) NOT VALID;

-- It has the captures that failed after they had succeeded, too.
ALTER TABLE chargeback_movements ADD is_failed_capture boolean NOT NULL DEFAULT false;

ALTER TABLE discrepancies RENAME processor TO account;
ALTER TABLE payouts RENAME processor TO account;
ALTER TABLE processor_senders RENAME processor TO account;
ALTER TABLE comparisons RENAME processor TO account;
ALTER TABLE comparisons
  -- When the earliest money moved that has yet to be compared.
  ADD moved_at timestamptz NOT NULL DEFAULT '-infinity',
  -- Its lines have until then to come.
  ADD waits_until timestamptz;

-- A replica that has yet to see the new version cannot write or send anything without the old names
-- of these columns, or the tables that are dropped below.
ALTER TABLE webhook_endpoints RENAME lease TO version;
ALTER TABLE pending_events RENAME related TO related_payment;
ALTER TABLE events RENAME related TO related_payment;

ALTER TABLE pending_events ADD actor text;
ALTER TABLE events ADD actor text;

ALTER TABLE disputes ADD withdrawn_amount bigint NOT NULL DEFAULT 0;

ALTER TABLE webhook_endpoints
  DROP due_at,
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

-- One merchant account at one processor. Payments and jobs hold its name.
CREATE TABLE accounts (
  created_at timestamptz NOT NULL DEFAULT now(),
  -- Payments from before this time may be those of another merchant account.
  adopted_at timestamptz,
  -- Every line of the processor's statement from before this time has been fetched.
  lines_through timestamptz,
  priority bigint NOT NULL DEFAULT 0,
  -- Requests a second, in place of --processor-rate.
  rate bigint,
  -- How often a command has changed it.
  revision bigint NOT NULL DEFAULT 0,
  disabled boolean NOT NULL DEFAULT false,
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
  known_payment text NOT NULL DEFAULT '',
  -- Empty: all.
  users jsonb NOT NULL DEFAULT '[]',
  currencies jsonb NOT NULL DEFAULT '[]',
  -- See accounts/sealing.h. NULL for an account that flags describe, and empty for a sandbox.
  sealed_credentials bytea
);
CREATE UNIQUE INDEX accounts_one_per_merchant ON accounts (processor, identity) WHERE identity <> '';
INSERT INTO accounts (name, processor, live)
SELECT processor, processor, CASE processor WHEN 'sandbox' THEN false END
FROM payments WHERE processor <> '' GROUP BY processor;

-- What 0011 did, for the payments that have changed since it began.
WITH recent AS MATERIALIZED (
  SELECT user_id, id, status, processor, processor_reference, customer, failure_message FROM payments
  WHERE updated_at > (SELECT applied_at - interval '1 minute' FROM schema_migrations
                      WHERE name = '0010_new_tables')
    AND (customer <> '' OR status = 'FAILED')
),
owned AS (
  INSERT INTO customers AS c (account, hash, users)
  SELECT processor, sha256(convert_to(customer, 'UTF8')), array_agg(DISTINCT user_id) FROM recent
  WHERE customer <> '' AND processor <> '' GROUP BY 1, 2
  ON CONFLICT (account, hash) DO UPDATE SET users = c.users || excluded.users
  WHERE NOT c.users @> excluded.users
)
INSERT INTO jobs (created_at, due_at, priority, user_id, kind, subject, account)
SELECT now(), now(), 2, user_id, 'poll', id, processor FROM recent
WHERE status = 'FAILED' AND processor = 'stripe' AND processor_reference <> '' AND failure_message = ''
ON CONFLICT DO NOTHING;
UPDATE payments SET captured_at = updated_at WHERE captured_amount > 0 AND captured_at IS NULL;

-- What 0012 did, for the events since.
UPDATE pending_events
SET payment_id = encode(substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36), 'escape');
UPDATE events
SET payment_id = encode(substr(resource, CASE WHEN starts_with(type, 'refund.') THEN 41 ELSE 3 END, 36), 'escape')
WHERE payment_id IS NULL;
DROP INDEX events_of_no_payment;

-- Operations become jobs. A charge gets the default time-out, from now. One that has been leased may
-- have been sent, unless Stripe has yet to make its intent.
INSERT INTO jobs (created_at, due_at, begin_by, lease, tries, priority, amount, is_preparing, user_id, kind,
                  subject, account, last_error, payment_id, operation_id, action, processor_reference)
SELECT o.created_at, due_at,
       CASE WHEN is_charge THEN now() + CASE WHEN bulk OR off_session THEN interval '24 hours' ELSE '10 minutes' END END,
       CASE WHEN leased THEN 1 END, o.attempts, bulk::int * 2, o.amount, is_charge AND o.processor = 'stripe' AND o.processor_reference = '',
       o.user_id, 'operation', resource_id, o.processor, last_error, payment_id, o.id,
       CASE WHEN is_charge THEN 'charge' ELSE kind END, o.processor_reference
FROM (SELECT *, starts_with(kind, 'charge') AS is_charge FROM operations) AS o
JOIN payments p ON p.user_id = o.user_id AND p.id = o.payment_id;
UPDATE payments p SET charge_expires_at = begin_by FROM jobs j
WHERE p.user_id = j.user_id AND p.id = j.payment_id AND begin_by IS NOT NULL;

-- What waited with no operation now has one that is accepted.
INSERT INTO jobs (created_at, priority, amount, user_id, kind, subject, account, payment_id, operation_id, action)
SELECT updated_at, 0, amount, user_id, 'operation', id, processor, id, 'op_' || md5(id), 'charge'
FROM payments WHERE status = 'PROCESSING'
ON CONFLICT DO NOTHING;
INSERT INTO jobs (created_at, priority, amount, user_id, kind, subject, account, payment_id, operation_id, action)
SELECT r.updated_at, 0, r.amount, r.user_id, 'operation', r.id, processor, p.id, 'op_' || md5(r.id), 'refund'
FROM refunds r JOIN payments p ON p.user_id = r.user_id AND p.id = r.payment_id
WHERE r.status = 'PROCESSING' AND NOT external
ON CONFLICT DO NOTHING;
UPDATE payments SET status = 'REQUIRES_ACTION' WHERE status = 'PROCESSING' AND action_url IS NOT NULL;

INSERT INTO jobs AS j (created_at, due_at, priority, user_id, kind, subject, account)
SELECT now(), due_at, urgency, user_id, 'poll', payment_id, processor FROM looks
ON CONFLICT DO NOTHING;

INSERT INTO inbox (received_at, account, id) SELECT received_at, processor, id FROM processor_events;

-- A pass that was under way begins again. The cursor of changes began with two times in seconds, and
-- that of lines with a stage, which was 4 once it was done, and two times in microseconds.
INSERT INTO syncs (synced_at, pass_began_at, name, stage, period_start, period_end)
SELECT synced_at, pass_began_at, name, CASE WHEN is_lines AND parts[1] = '4' THEN 3 ELSE 0 END,
       to_timestamp(CASE WHEN is_lines THEN parts[2]::numeric / 1e6 ELSE parts[1]::numeric END),
       to_timestamp(CASE WHEN is_lines THEN parts[3]::numeric / 1e6 ELSE parts[2]::numeric END)
FROM (SELECT *, string_to_array(cursor, ' ') AS parts, name LIKE '% lines' AS is_lines
      FROM processor_cursors WHERE cursor <> '') AS cursors;
INSERT INTO syncs (name, period_start)
SELECT 'movements', min(period_start) FROM syncs WHERE name LIKE '% lines' HAVING count(*) > 0;

UPDATE disputes SET withdrawn_amount = amount WHERE NOT inquiry AND status IN ('OPEN', 'LOST');

-- An event about a dispute now holds the dispute as its resource, as a refund's does.
UPDATE pending_events SET resource = related_payment, related_payment = resource
WHERE starts_with(type, 'dispute.');
UPDATE events e SET resource = related_payment, related_payment = resource FROM disputes d
WHERE e.user_id = d.user_id AND e.payment_id = d.payment_id AND starts_with(type, 'dispute.');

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
DROP FUNCTION create_payments;
DROP FUNCTION read_payments;
DROP FUNCTION take_steps;
DROP FUNCTION lease_operations;
DROP TABLE operations, looks, processor_events, processor_cursors;

-- As in 0003, which describes it, with the new columns.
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
    INSERT INTO events (created_at, sequence, user_id, type, payment_id, resource, related_payment, actor)
    SELECT created_at, head + row_number() OVER (ORDER BY serial), owner, type, payment_id, resource,
           related_payment, actor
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
