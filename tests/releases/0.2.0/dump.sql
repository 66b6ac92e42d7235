CREATE TYPE payment_status AS ENUM (
    'PENDING',
    'PROCESSING',
    'AUTHORIZED',
    'SUCCEEDED',
    'FAILED',
    'CANCELED'
);
CREATE TYPE refund_status AS ENUM (
    'PROCESSING',
    'SUCCEEDED',
    'FAILED'
);
CREATE FUNCTION check_nothing_pending(owner text) RETURNS boolean
    LANGUAGE plpgsql STABLE COST 10000
    AS $$
BEGIN
  IF EXISTS (SELECT FROM pending_events WHERE user_id = owner) THEN
    RAISE lock_not_available USING MESSAGE = 'a later release has events to number';
  END IF;
  RETURN true;
END
$$;
CREATE FUNCTION create_payments(any_user text, schema_name text, ttl interval, first_serial bigint, in_bulk boolean, key_hashes bytea[], requests bytea[], user_ids text[], ids text[], amounts bigint[], currencies text[], statuses text[], manual_captures boolean[], descriptions text[], metadatas text[], refs text[], payment_methods text[], customers text[], processors text[], return_urls text[], off_sessions boolean[], event_types text[], resources bytea[], owed_ids text[], owed_kinds text[], owed_amounts bigint[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
COMMENT ON FUNCTION create_payments(any_user text, schema_name text, ttl interval, first_serial bigint, in_bulk boolean, key_hashes bytea[], requests bytea[], user_ids text[], ids text[], amounts bigint[], currencies text[], statuses text[], manual_captures boolean[], descriptions text[], metadatas text[], refs text[], payment_methods text[], customers text[], processors text[], return_urls text[], off_sessions boolean[], event_types text[], resources bytea[], owed_ids text[], owed_kinds text[], owed_amounts bigint[]) IS 'Oncepay: by user';
CREATE FUNCTION lease_operations(any_user text, schema_name text, duration interval, user_ids text[], resource_ids text[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
COMMENT ON FUNCTION lease_operations(any_user text, schema_name text, duration interval, user_ids text[], resource_ids text[]) IS 'Oncepay: by user';
CREATE FUNCTION number_events(any_user text, schema_name text, users text[], most bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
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
COMMENT ON FUNCTION number_events(any_user text, schema_name text, users text[], most bigint) IS 'Oncepay: by user';
CREATE FUNCTION read_payments(any_user text, schema_name text, user_ids text[], ids text[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
COMMENT ON FUNCTION read_payments(any_user text, schema_name text, user_ids text[], ids text[]) IS 'Oncepay: by user';
CREATE FUNCTION refuse_old_release() RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RAISE lock_not_available USING MESSAGE = 'a later release keeps the feeds';
END
$$;
CREATE FUNCTION take_steps(any_user text, schema_name text, ttl interval, first_serial bigint, read_versions timestamp with time zone[], key_hashes bytea[], requests bytea[], closed_ids text[], closed_leases bigint[], user_ids text[], ids text[], updated_ats timestamp with time zone[], statuses text[], captured_amounts bigint[], failure_codes text[], processors text[], processor_references text[], payment_methods text[], customers text[], failure_messages text[], return_urls text[], off_sessions boolean[], action_urls text[], action_expiries timestamp with time zone[], captured_ats timestamp with time zone[], capture_expiries timestamp with time zone[], event_types text[], resources bytea[], owed_ids text[], owed_kinds text[], owed_amounts bigint[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
COMMENT ON FUNCTION take_steps(any_user text, schema_name text, ttl interval, first_serial bigint, read_versions timestamp with time zone[], key_hashes bytea[], requests bytea[], closed_ids text[], closed_leases bigint[], user_ids text[], ids text[], updated_ats timestamp with time zone[], statuses text[], captured_amounts bigint[], failure_codes text[], processors text[], processor_references text[], payment_methods text[], customers text[], failure_messages text[], return_urls text[], off_sessions boolean[], action_urls text[], action_expiries timestamp with time zone[], captured_ats timestamp with time zone[], capture_expiries timestamp with time zone[], event_types text[], resources bytea[], owed_ids text[], owed_kinds text[], owed_amounts bigint[]) IS 'Oncepay: by user';
CREATE TABLE api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    secret_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    label text DEFAULT ''::text NOT NULL,
    scopes text DEFAULT ''::text NOT NULL,
    last_used_at timestamp with time zone
);
CREATE TABLE chargeback_movements (
    moved_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL
);
COMMENT ON TABLE chargeback_movements IS 'Oncepay: by user';
CREATE TABLE comparisons (
    wanted_at timestamp with time zone NOT NULL,
    processor text NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE discrepancies (
    created_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    moved_at timestamp with time zone NOT NULL,
    processor_amount bigint NOT NULL,
    expected_amount bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL,
    processor text NOT NULL,
    processor_reference text NOT NULL,
    note text DEFAULT ''::text NOT NULL
);
CREATE TABLE disputes (
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    evidence_due_at timestamp with time zone,
    amount bigint NOT NULL,
    inquiry boolean NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    currency text NOT NULL,
    reason text NOT NULL,
    processor_reference text NOT NULL,
    CONSTRAINT disputes_amount_check CHECK ((amount > 0))
);
COMMENT ON TABLE disputes IS 'Oncepay: by user';
CREATE SEQUENCE event_serial
    START WITH 1
    INCREMENT BY 65536
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE events (
    created_at timestamp with time zone NOT NULL,
    sequence bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    resource bytea NOT NULL,
    related bytea
);
CREATE TABLE feed_heads (
    last_sequence bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='50');
CREATE TABLE pending_events (
    created_at timestamp with time zone NOT NULL,
    serial bigint NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    resource bytea NOT NULL,
    related bytea
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', autovacuum_vacuum_cost_delay='0', autovacuum_analyze_threshold='2000000000', vacuum_truncate='false');
COMMENT ON TABLE pending_events IS 'Oncepay: by user';
CREATE VIEW feeds_once_all_have_rows AS
 SELECT feed_heads.last_sequence,
    feed_heads.user_id
   FROM feed_heads
  WHERE ( SELECT (bool_and(check_nothing_pending(p.user_id)) IS NOT FALSE)
           FROM pending_events p
          WHERE (NOT (EXISTS ( SELECT
                   FROM feed_heads h
                  WHERE (h.user_id = p.user_id)))));
CREATE VIEW feeds AS
 SELECT feeds_once_all_have_rows.last_sequence,
    feeds_once_all_have_rows.user_id
   FROM feeds_once_all_have_rows
  WHERE check_nothing_pending(feeds_once_all_have_rows.user_id)
  WITH LOCAL CHECK OPTION;
CREATE TABLE idempotency_keys (
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    key_hash bytea NOT NULL,
    resource_id text NOT NULL COLLATE pg_catalog."C",
    request bytea NOT NULL,
    answer bytea NOT NULL
);
CREATE TABLE key_lifetimes (
    ttl interval NOT NULL,
    used_until timestamp with time zone NOT NULL
);
CREATE TABLE looks (
    due_at timestamp with time zone NOT NULL,
    urgency bigint NOT NULL,
    lease text,
    attempts bigint DEFAULT 0 NOT NULL,
    wanted_again boolean DEFAULT false NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    processor text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE oldest_release (
    version text NOT NULL,
    is_the_row boolean DEFAULT true NOT NULL,
    CONSTRAINT oldest_release_is_the_row_check CHECK (is_the_row),
    CONSTRAINT oldest_release_version_check CHECK ((version ~ '^[0-9]+\.[0-9]+\.[0-9]+$'::text))
);
CREATE TABLE operations (
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    lease bigint DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    leased boolean DEFAULT false NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    resource_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    processor text NOT NULL,
    processor_reference text DEFAULT ''::text NOT NULL,
    last_error text DEFAULT ''::text NOT NULL,
    bulk boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE orders (
    created_at timestamp with time zone NOT NULL,
    quantity integer NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    item text NOT NULL,
    CONSTRAINT orders_quantity_check CHECK ((quantity > 0))
);
CREATE TABLE payments (
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    captured_amount bigint DEFAULT 0 NOT NULL,
    refunded_amount bigint DEFAULT 0 NOT NULL,
    pending_refund_amount bigint DEFAULT 0 NOT NULL,
    status payment_status NOT NULL,
    manual_capture boolean NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL,
    description text NOT NULL,
    metadata jsonb,
    reference text COLLATE pg_catalog."C",
    payment_method text NOT NULL,
    customer text NOT NULL,
    processor text NOT NULL,
    processor_reference text DEFAULT ''::text NOT NULL,
    failure_code text DEFAULT ''::text NOT NULL,
    disputed_amount bigint DEFAULT 0 NOT NULL,
    failure_message text DEFAULT ''::text NOT NULL,
    return_url text DEFAULT ''::text NOT NULL,
    off_session boolean DEFAULT false NOT NULL,
    action_url text,
    action_expires_at timestamp with time zone,
    captured_at timestamp with time zone,
    capture_expires_at timestamp with time zone,
    redacted_at timestamp with time zone,
    CONSTRAINT capture_within_amount CHECK (((amount > 0) AND ((captured_amount >= 0) AND (captured_amount <= amount)))),
    CONSTRAINT refunds_within_capture CHECK (((refunded_amount >= 0) AND ((pending_refund_amount >= 0) AND (pending_refund_amount <= (captured_amount - refunded_amount)))))
);
CREATE TABLE payouts (
    failed boolean NOT NULL,
    processor text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    cursor text
);
CREATE TABLE processor_cursors (
    synced_at timestamp with time zone NOT NULL,
    pass_began_at timestamp with time zone,
    leased_until timestamp with time zone NOT NULL,
    lease bigint NOT NULL,
    hurried boolean NOT NULL,
    name text NOT NULL,
    cursor text NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE processor_events (
    received_at timestamp with time zone NOT NULL,
    processor text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE processor_senders (
    seen_at timestamp with time zone NOT NULL,
    slowed_at timestamp with time zone NOT NULL,
    slowed_to bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    processor text NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE refunds (
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    status refund_status NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL,
    reference text COLLATE pg_catalog."C",
    processor_reference text NOT NULL,
    failure_code text NOT NULL,
    failure_message text DEFAULT ''::text NOT NULL,
    external boolean DEFAULT false NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    metadata jsonb,
    actor text DEFAULT ''::text NOT NULL,
    succeeded_at timestamp with time zone,
    CONSTRAINT refunds_amount_check CHECK ((amount > 0))
);
CREATE TABLE replicas (
    seen_at timestamp with time zone NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE schema_backfills (
    name text NOT NULL,
    cursor text NOT NULL
);
CREATE TABLE schema_migrations (
    name text NOT NULL,
    checksum bytea NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE settlements (
    created_at timestamp with time zone NOT NULL,
    gross bigint NOT NULL,
    fee bigint NOT NULL,
    net bigint NOT NULL,
    moved bigint NOT NULL,
    payout_failed boolean NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    currency text NOT NULL,
    payout text NOT NULL COLLATE pg_catalog."C",
    processor_reference text NOT NULL
);
COMMENT ON TABLE settlements IS 'Oncepay: by user';
CREATE TABLE webhook_endpoints (
    created_at timestamp with time zone NOT NULL,
    previous_secret_expires_at timestamp with time zone,
    due_at timestamp with time zone NOT NULL,
    failing_since timestamp with time zone,
    failures bigint NOT NULL,
    delivered_sequence bigint NOT NULL,
    lease bigint NOT NULL,
    secret_version bigint NOT NULL,
    slot bigint NOT NULL,
    paused boolean NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    event_types text NOT NULL,
    last_error text NOT NULL,
    CONSTRAINT webhook_endpoints_delivered_sequence_check CHECK ((delivered_sequence >= 0)),
    CONSTRAINT webhook_endpoints_slot_check CHECK (((slot >= 0) AND (slot <= 15)))
)
WITH (fillfactor='30');
COMMENT ON TABLE webhook_endpoints IS 'Oncepay: by user';
INSERT INTO api_keys VALUES ('key_620fd4769cbb7f12', 'dev', '\xc8c0fd4a0b72f4299f10fb7ba7ea219ec43de99082200f97cec1dfbbc7d01012', '2026-12-29 22:19:18.312478+00', NULL, '', 'read', NULL);
INSERT INTO api_keys VALUES ('key_7ccdc02f145f1834', 'dev', '\x2f7ea16dc0bcf53da235c41604ec83398582e7da0128f76d5f7534e36025a48c', '2026-12-29 22:19:17.912903+00', NULL, '', '', '2026-12-29 22:19:18.937186+00');
INSERT INTO api_keys VALUES ('key_ab4bc0abb072e4b2', 'neighbour', '\xa5883631e11dac0dd0f7f2a8ddc35d16be6419c367e05b96f12ddd63009c731c', '2026-12-29 22:19:18.485132+00', NULL, '', '', '2026-12-29 22:19:20.941133+00');
INSERT INTO chargeback_movements VALUES ('2026-12-29 22:19:22.468781+00', 5000, 'dev', 'pay_0663cd2e90d0ef6b5577c71e838fda8a', 'EUR');
INSERT INTO disputes VALUES ('2026-12-29 22:19:22.468781+00', '2026-12-29 22:19:24.097904+00', '2027-01-05 22:19:20.965385+00', 5000, false, 'dev', 'dis_b184a87fb28d58a9832c1adcb62d66be', 'pay_0663cd2e90d0ef6b5577c71e838fda8a', 'LOST', 'EUR', 'fraudulent', 'sandbox_dispute_of_pay_0663cd2e90d0ef6b5577c71e838fda8a');
INSERT INTO events VALUES ('2026-12-29 22:19:18.691164+00', 1, 'dev', 'payment.created', '\x0a247061795f303636336364326536653234643939633436336231623330393566316232376510e7071a034a5059220b5468c3a920e7b791e88cb62a060a01611201312a060a016212013232076f726465722d3138017801', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:18.814358+00', 2, 'dev', 'payment.created', '\x0a247061795f303636336364326537303330633937336262323032633935326264623363363910bc051a0355534438017801', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:18.92136+00', 3, 'dev', 'payment.processing', '\x0a247061795f303636336364326537303330633937336262323032633935326264623363363910bc051a0355534438025a0773616e64626f786a0c08e6e3d0d90610f0bba88403720c08e6e3d0d90610a8e9d5b803780182010d706d5f73616e64626f785f6f6b8a01056375735f31', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:18.945911+00', 4, 'dev', 'payment.succeeded', '\x0a247061795f303636336364326537303330633937336262323032633935326264623363363910bc051a03555344380440bc055a0773616e64626f78622c73616e64626f785f7061795f30363633636432653730333063393733626232303263393532626462336336396a0c08e6e3d0d90610f0bba88403720c08e6e3d0d90610c080fec303780182010d706d5f73616e64626f785f6f6b8a01056375735f31a2010c08e6e3d0d90610c080fec303', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.083275+00', 5, 'dev', 'payment.created', '\x0a247061795f30363633636432653734336565323866396137393635303431646566656532631088271a0345555238025a0773616e64626f787801820113706d5f73616e64626f785f6465636c696e6564', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.100216+00', 6, 'dev', 'payment.failed', '\x0a247061795f30363633636432653734336565323866396137393635303431646566656532631088271a034555523805520d636172645f6465636c696e65645a0773616e64626f78622c73616e64626f785f7061795f30363633636432653734336565323866396137393635303431646566656532636a0b08e7e3d0d90610f8d9da27720b08e7e3d0d9061088d7da307801820113706d5f73616e64626f785f6465636c696e6564b20116546865206361726420776173206465636c696e65642e', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.224878+00', 7, 'dev', 'payment.created', '\x0a247061795f30363633636432653736373362626662366133646535666532613337613862341088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.236772+00', 8, 'dev', 'payment.authorized', '\x0a247061795f30363633636432653736373362626662366133646535666532613337613862341088271a0345555238035a0773616e64626f78622c73616e64626f785f7061795f30363633636432653736373362626662366133646535666532613337613862346a0b08e7e3d0d90610b0bb9d6b720b08e7e3d0d9061090f4c171780282010d706d5f73616e64626f785f6f6baa010b08e7d8f5d90610e8acee70', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.361488+00', 9, 'dev', 'payment.created', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.373205+00', 10, 'dev', 'payment.authorized', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238035a0773616e64626f78622c73616e64626f785f7061795f30363633636432653738383961333838633963393234376532666164373834316a0c08e7e3d0d9061080bdafac01720c08e7e3d0d90610a8a0beb201780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610f88df6b101', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.503779+00', 11, 'dev', 'payment.processing', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238025a0773616e64626f78622c73616e64626f785f7061795f30363633636432653738383961333838633963393234376532666164373834316a0c08e7e3d0d9061080bdafac01720c08e7e3d0d90610d8b09df101780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610f88df6b101', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.514934+00', 12, 'dev', 'payment.canceled', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238065a0773616e64626f78622c73616e64626f785f7061795f30363633636432653738383961333838633963393234376532666164373834316a0c08e7e3d0d9061080bdafac01720c08e7e3d0d90610b0b0cdf501780282010d706d5f73616e64626f785f6f6b', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.661993+00', 13, 'dev', 'payment.created', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.664574+00', 14, 'dev', 'payment.authorized', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a0345555238035a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d90610a0bbfebc02780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610b8e9ecbc02', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.791319+00', 15, 'dev', 'payment.processing', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a0345555238025a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d90610c0a081fa02780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610b8e9ecbc02', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.803732+00', 16, 'dev', 'payment.succeeded', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a03455552380440e8205a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d906109082abff02780282010d706d5f73616e64626f785f6f6ba2010c08e7e3d0d906109082abff02', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:19.986132+00', 17, 'dev', 'refund.created', '\x0a247265665f303636336364326538323233376462653262336266366334323761356462636312247061795f303636336364326537643166613737613865353935613533346636343362356118e80722034555522a0872657475726e2d3130013a0c08e7e3d0d90610d087b0d703420c08e7e3d0d90610d087b0d7037a146b65795f37636364633032663134356631383334', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a03455552380440e8205a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d90610d087b0d703780282010d706d5f73616e64626f785f6f6b9001e807a2010c08e7e3d0d906109082abff02');
INSERT INTO events VALUES ('2026-12-29 22:19:19.994749+00', 18, 'dev', 'refund.succeeded', '\x0a247265665f303636336364326538323233376462653262336266366334323761356462636312247061795f303636336364326537643166613737613865353935613533346636343362356118e80722034555522a0872657475726e2d3130023a0c08e7e3d0d90610d087b0d703420c08e7e3d0d90610b091c3da03522c73616e64626f785f7265665f30363633636432653832323337646265326233626636633432376135646263637a146b65795f37636364633032663134356631383334', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a03455552380440e82048e8075a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d90610b091c3da03780282010d706d5f73616e64626f785f6f6ba2010c08e7e3d0d906109082abff02');
INSERT INTO events VALUES ('2026-12-29 22:19:20.055535+00', 19, 'dev', 'payment.created', '\x0a247061795f30363633636432653833323161613931343566326636316162386437653932651088271a0345555238025a0773616e64626f787801820117706d5f73616e64626f785f726566756e645f6661696c73', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.068292+00', 20, 'dev', 'payment.succeeded', '\x0a247061795f30363633636432653833323161613931343566326636316162386437653932651088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653833323161613931343566326636316162386437653932656a0b08e8e3d0d9061098cbbd1a720b08e8e3d0d9061090e4e9207801820117706d5f73616e64626f785f726566756e645f6661696c73a2010b08e8e3d0d9061090e4e920', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.200736+00', 21, 'dev', 'refund.created', '\x0a247265665f303636336364326538353631313964653534303931393566353163393234616612247061795f3036363363643265383332316161393134356632663631616238643765393265188827220345555230013a0b08e8e3d0d90610d0ddbd60420b08e8e3d0d90610d0ddbd607a146b65795f37636364633032663134356631383334', '\x0a247061795f30363633636432653833323161613931343566326636316162386437653932651088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653833323161613931343566326636316162386437653932656a0b08e8e3d0d9061098cbbd1a720b08e8e3d0d90610d0ddbd607801820117706d5f73616e64626f785f726566756e645f6661696c7390018827a2010b08e8e3d0d9061090e4e920');
INSERT INTO events VALUES ('2026-12-29 22:19:20.209851+00', 22, 'dev', 'refund.failed', '\x0a247265665f303636336364326538353631313964653534303931393566353163393234616612247061795f3036363363643265383332316161393134356632663631616238643765393265188827220345555230033a0b08e8e3d0d90610d0ddbd60420b08e8e3d0d90610a0d390644a0f726566756e645f6465636c696e6564522c73616e64626f785f7265665f30363633636432653835363131396465353430393139356635316339323461665a1854686520726566756e6420776173206465636c696e65642e7a146b65795f37636364633032663134356631383334', '\x0a247061795f30363633636432653833323161613931343566326636316162386437653932651088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653833323161613931343566326636316162386437653932656a0b08e8e3d0d9061098cbbd1a720b08e8e3d0d90610a0d390647801820117706d5f73616e64626f785f726566756e645f6661696c73a2010b08e8e3d0d9061090e4e920');
INSERT INTO events VALUES ('2026-12-29 22:19:20.74056+00', 1, 'neighbour', 'payment.created', '\x0a247061795f303636336364326538643935396164663864343431343762363064633531666110051a0345555238025a0773616e64626f78780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.745818+00', 2, 'neighbour', 'payment.succeeded', '\x0a247061795f303636336364326538643935396164663864343431343762363064633531666110051a03455552380440055a0773616e64626f78622c73616e64626f785f7061795f30363633636432653864393539616466386434343134376236306463353166616a0c08e8e3d0d90610809990e102720c08e8e3d0d9061090f7d8e302780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564a2010c08e8e3d0d9061090f7d8e302', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.562898+00', 23, 'dev', 'payment.created', '\x0a247061795f30363633636432653861646630616233373939373735623362303364393466641088271a0345555238025a0773616e64626f78780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564c80101', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.566753+00', 24, 'dev', 'payment.succeeded', '\x0a247061795f30363633636432653861646630616233373939373735623362303364393466641088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653861646630616233373939373735623362303364393466646a0c08e8e3d0d90610d0c8b48c02720c08e8e3d0d90610f8f3b78e02780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564a2010c08e8e3d0d90610f8f3b78e02c80101', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.795902+00', 25, 'dev', 'payment.created', '\x0a247061795f30363633636432653865366332343036343538346563643261353736383938361088271a0345555238025a0773616e64626f78780182010e706d5f73616e64626f785f336473c2011b68747470733a2f2f73686f702e6578616d706c652f72657475726e', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.802104+00', 26, 'dev', 'payment.requires_action', '\x0a247061795f30363633636432653865366332343036343538346563643261353736383938361088271a0345555238075a0773616e64626f78622c73616e64626f785f7061795f30363633636432653865366332343036343538346563643261353736383938366a0c08e8e3d0d90610b080c2fb02720c08e8e3d0d9061098d8c8fe02780182010e706d5f73616e64626f785f3364739a010e120c08e8d8f5d90610f8e8b8fe02c2011b68747470733a2f2f73686f702e6578616d706c652f72657475726e', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.952539+00', 27, 'dev', 'payment.created', '\x0a247061795f30363633636432653930643065663662353537376337316538333866646138611088271a0345555238025a0773616e64626f787801820117706d5f73616e64626f785f646973707574655f6c6f7374', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:20.963914+00', 28, 'dev', 'payment.succeeded', '\x0a247061795f30363633636432653930643065663662353537376337316538333866646138611088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653930643065663662353537376337316538333866646138616a0c08e8e3d0d90610f8ae9ac603720c08e8e3d0d90610a8b6aacc037801820117706d5f73616e64626f785f646973707574655f6c6f7374a2010c08e8e3d0d90610a8b6aacc03', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:22.468435+00', 29, 'dev', 'dispute.created', '\x0a247061795f30363633636432653930643065663662353537376337316538333866646138611088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653930643065663662353537376337316538333866646138616a0c08e8e3d0d90610f8ae9ac603720c08eae3d0d90610c88fc4df017801820117706d5f73616e64626f785f646973707574655f6c6f7374a2010c08e8e3d0d90610a8b6aacc03b8018827', '\x0a246469735f623138346138376662323864353861393833326331616463623632643636626512247061795f303636336364326539306430656636623535373763373165383338666461386118882722034555522a0a6672617564756c656e7430013a0c08e8d8f5d90610a8b6aacc034a3773616e64626f785f646973707574655f6f665f7061795f3036363363643265393064306566366235353737633731653833386664613861520c08eae3d0d90610c88fc4df015a0c08eae3d0d90610c88fc4df01');
INSERT INTO events VALUES ('2026-12-29 22:19:24.097516+00', 30, 'dev', 'dispute.lost', '\x0a247061795f30363633636432653930643065663662353537376337316538333866646138611088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432653930643065663662353537376337316538333866646138616a0c08e8e3d0d90610f8ae9ac603720b08ece3d0d9061080cbd72e7801820117706d5f73616e64626f785f646973707574655f6c6f7374a2010c08e8e3d0d90610a8b6aacc03b8018827', '\x0a246469735f623138346138376662323864353861393833326331616463623632643636626512247061795f303636336364326539306430656636623535373763373165383338666461386118882722034555522a0a6672617564756c656e7430033a0c08e8d8f5d90610a8b6aacc034a3773616e64626f785f646973707574655f6f665f7061795f3036363363643265393064306566366235353737633731653833386664613861520c08eae3d0d90610c88fc4df015a0b08ece3d0d9061080cbd72e');
INSERT INTO events VALUES ('2026-12-29 22:19:24.199537+00', 31, 'dev', 'payment.created', '\x0a247061795f30363633636432656332356433306561396666613631366563396439343461611084071a0345555238017801d2010c08ece3d0d90610f8b7818001', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:24.537548+00', 32, 'dev', 'payment.created', '\x0a247061795f30363633636432656337383537663461393839383739316562623738633439331088271a0345555238025a0773616e64626f787801820112706d5f73616e64626f785f756e6b6e6f776e', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:26.835864+00', 36, 'dev', 'payment.created', '\x0a247061795f303636336364326565613936646531373539303737633936613032303931376310a0061a034a505938025a0773616e64626f78780182010f706d5f73616e64626f785f736c6f77c80101', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:24.626185+00', 33, 'dev', 'payment.created', '\x0a247061795f30363633636432656338643465316433653862326465383261393663313833631088271a0345555238025a0773616e64626f78780182010f706d5f73616e64626f785f736c6f77', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:26.680709+00', 34, 'dev', 'payment.succeeded', '\x0a247061795f30363633636432656338643465316433653862326465383261393663313833631088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432656338643465316433653862326465383261393663313833636a0c08ece3d0d90610a8a6cbaa02720c08eee3d0d90610988ee8c402780182010f706d5f73616e64626f785f736c6f77a2010c08eee3d0d90610988ee8c402', NULL);
INSERT INTO events VALUES ('2026-12-29 22:19:26.757569+00', 35, 'dev', 'refund.created', '\x0a247265665f303636336364326565393731303336656438633138323932303539306630336112247061795f303636336364326563386434653164336538623264653832613936633138336318ac02220345555230013a0c08eee3d0d9061098ceb4ea02420c08eee3d0d9061098ceb4ea027a146b65795f37636364633032663134356631383334', '\x0a247061795f30363633636432656338643465316433653862326465383261393663313833631088271a0345555238044088275a0773616e64626f78622c73616e64626f785f7061795f30363633636432656338643465316433653862326465383261393663313833636a0c08ece3d0d90610a8a6cbaa02720c08eee3d0d9061098ceb4ea02780182010f706d5f73616e64626f785f736c6f779001ac02a2010c08eee3d0d90610988ee8c402');
INSERT INTO feed_heads VALUES (2, 'neighbour');
INSERT INTO feed_heads VALUES (36, 'dev');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:18.691164+00', '2036-12-26 22:19:18.691164+00', 'dev', '\xc67faebf6eeacce1171937def10c8e47fcde9a880352fa5abadf17e2ad0e81b6', 'pay_0663cd2e6e24d99c463b1b3095f1b27e', '\x08e70712034a50591a0b5468c3a920e7b791e88cb622060a016112013122060a01621201322a076f726465722d31', '\x0a247061795f303636336364326536653234643939633436336231623330393566316232376510e7071a034a5059220b5468c3a920e7b791e88cb62a060a01611201312a060a016212013232076f726465722d3138017801');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:18.814358+00', '2036-12-26 22:19:18.814358+00', 'dev', '\x5d08c421247002af2415cc12bddb2fad23b2d4ced868f0bc43166b33e79f02ea', 'pay_0663cd2e7030c973bb202c952bdb3c69', '\x08bc051203555344', '\x0a247061795f303636336364326537303330633937336262323032633935326264623363363910bc051a0355534438017801');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:18.92136+00', '2036-12-26 22:19:18.92136+00', 'dev', '\x852582bf3ecd6cf7a3f32f5799f2612fc417e0a017ad5d4daa6bddd18ca7b624', 'pay_0663cd2e7030c973bb202c952bdb3c69', '\x0a247061795f3036363363643265373033306339373362623230326339353262646233633639120d706d5f73616e64626f785f6f6b1a056375735f31', '\x0a247061795f303636336364326537303330633937336262323032633935326264623363363910bc051a0355534438025a0773616e64626f786a0c08e6e3d0d90610f0bba88403720c08e6e3d0d90610a8e9d5b803780182010d706d5f73616e64626f785f6f6b8a01056375735f31');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.083275+00', '2036-12-26 22:19:19.083275+00', 'dev', '\xcc539e084859873bb842e489b59c31af3b4cb5b11efea4f527bc042617849ce4', 'pay_0663cd2e743ee28f9a7965041defee2c', '\x08882712034555523213706d5f73616e64626f785f6465636c696e6564', '\x0a247061795f30363633636432653734336565323866396137393635303431646566656532631088271a0345555238025a0773616e64626f787801820113706d5f73616e64626f785f6465636c696e6564');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.224878+00', '2036-12-26 22:19:19.224878+00', 'dev', '\x2244d47ae637e10d5b187a2d50340dbd23f4382a4f6e176b98c0d087ccdd79c2', 'pay_0663cd2e7673bbfb6a3de5fe2a37a8b4', '\x0888271203455552320d706d5f73616e64626f785f6f6b4002', '\x0a247061795f30363633636432653736373362626662366133646535666532613337613862341088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.361488+00', '2036-12-26 22:19:19.361488+00', 'dev', '\x307716f6036046f297d546a373d8b1a8efbad5282ac53627e79283267554504b', 'pay_0663cd2e7889a388c9c9247e2fad7841', '\x0888271203455552320d706d5f73616e64626f785f6f6b4002', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.503779+00', '2036-12-26 22:19:19.503779+00', 'dev', '\x55e409f6e22aac2c43703015d130267cff05a0ca7abd1d984c756c1951df2c87', 'pay_0663cd2e7889a388c9c9247e2fad7841', '\x0a247061795f3036363363643265373838396133383863396339323437653266616437383431', '\x0a247061795f30363633636432653738383961333838633963393234376532666164373834311088271a0345555238025a0773616e64626f78622c73616e64626f785f7061795f30363633636432653738383961333838633963393234376532666164373834316a0c08e7e3d0d9061080bdafac01720c08e7e3d0d90610d8b09df101780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610f88df6b101');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.661993+00', '2036-12-26 22:19:19.661993+00', 'dev', '\xa11d9063cd93b1442c1d9038f9773a5374578f18c70fb887f06cb853ee7c0792', 'pay_0663cd2e7d1fa77a8e595a534f643b5a', '\x0888271203455552320d706d5f73616e64626f785f6f6b4002', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a0345555238025a0773616e64626f78780282010d706d5f73616e64626f785f6f6b');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.791319+00', '2036-12-26 22:19:19.791319+00', 'dev', '\xcd17e0b8a2537ef1ac014777a4f1bd9ee6c8da58adbc1d87beffa99318c68d71', 'pay_0663cd2e7d1fa77a8e595a534f643b5a', '\x0a247061795f303636336364326537643166613737613865353935613533346636343362356110e820', '\x0a247061795f30363633636432653764316661373761386535393561353334663634336235611088271a0345555238025a0773616e64626f78622c73616e64626f785f7061795f30363633636432653764316661373761386535393561353334663634336235616a0c08e7e3d0d90610a8ecd4bb02720c08e7e3d0d90610c0a081fa02780282010d706d5f73616e64626f785f6f6baa010c08e7d8f5d90610b8e9ecbc02');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:19.986132+00', '2036-12-26 22:19:19.986132+00', 'dev', '\xef04f65237a605226fe7a8ca0b7a31f6fd26533756521a8ccd2cc439fc408e96', 'ref_0663cd2e82237dbe2b3bf6c427a5dbcc', '\x0a247061795f303636336364326537643166613737613865353935613533346636343362356110e8071a0872657475726e2d31', '\x0a247265665f303636336364326538323233376462653262336266366334323761356462636312247061795f303636336364326537643166613737613865353935613533346636343362356118e80722034555522a0872657475726e2d3130013a0c08e7e3d0d90610d087b0d703420c08e7e3d0d90610d087b0d7037a146b65795f37636364633032663134356631383334');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.055535+00', '2036-12-26 22:19:20.055535+00', 'dev', '\x737ccd7f3f212e8ecec1603664a92063f806791d1d7215acbfcd42bfbb3e1397', 'pay_0663cd2e8321aa9145f2f61ab8d7e92e', '\x08882712034555523217706d5f73616e64626f785f726566756e645f6661696c73', '\x0a247061795f30363633636432653833323161613931343566326636316162386437653932651088271a0345555238025a0773616e64626f787801820117706d5f73616e64626f785f726566756e645f6661696c73');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.200736+00', '2036-12-26 22:19:20.200736+00', 'dev', '\x1275b6f58d6574f23f414a4810edab2f352ab09805f82a3418ec4a13d5cb7bb2', 'ref_0663cd2e856119de5409195f51c924af', '\x0a247061795f3036363363643265383332316161393134356632663631616238643765393265', '\x0a247265665f303636336364326538353631313964653534303931393566353163393234616612247061795f3036363363643265383332316161393134356632663631616238643765393265188827220345555230013a0b08e8e3d0d90610d0ddbd60420b08e8e3d0d90610d0ddbd607a146b65795f37636364633032663134356631383334');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.273159+00', '2036-12-26 22:19:20.273159+00', 'dev', '\x7d3c315127a626f1ba38c2b30e134bdd042699de3c0163f98b06cab4b7908b76', 'ord_0663cd2e866ed335652ca04ae66564f2', '\x0a037465611002', '\x0a246f72645f303636336364326538363665643333353635326361303461653636353634663212037465611802');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.366906+00', '2036-12-26 22:19:20.366906+00', 'dev', '\xcbe065e07993429a18cc61252c9b73f1d93fbc0a6f469e155966f8bde5e61973', '', '\x', '\x');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.562898+00', '2036-12-26 22:19:20.562898+00', 'dev', '\x031729272c35660e55749c46d4041707f93d7b9ad339d73d006763f101be487b', 'pay_0663cd2e8adf0ab3799775b3b03d94fd', '\x0888271203455552320d706d5f73616e64626f785f6f6b3a0a6375735f7368617265645001', '\x0a247061795f30363633636432653861646630616233373939373735623362303364393466641088271a0345555238025a0773616e64626f78780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564c80101');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.74056+00', '2036-12-26 22:19:20.74056+00', 'neighbour', '\xd4e95af5353a55320c0344b9daa4f9ece5bc40b4939ff8f0512bc9d6c3a8e398', 'pay_0663cd2e8d959adf8d44147b60dc51fa', '\x08051203455552320d706d5f73616e64626f785f6f6b3a0a6375735f736861726564', '\x0a247061795f303636336364326538643935396164663864343431343762363064633531666110051a0345555238025a0773616e64626f78780182010d706d5f73616e64626f785f6f6b8a010a6375735f736861726564');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.795902+00', '2036-12-26 22:19:20.795902+00', 'dev', '\xd4c4e2e016c49cd35cde1e06c3682c177da2981d8f991c0fecf03532283384ff', 'pay_0663cd2e8e6c24064584ecd2a5768986', '\x0888271203455552320e706d5f73616e64626f785f3364734a1b68747470733a2f2f73686f702e6578616d706c652f72657475726e', '\x0a247061795f30363633636432653865366332343036343538346563643261353736383938361088271a0345555238025a0773616e64626f78780182010e706d5f73616e64626f785f336473c2011b68747470733a2f2f73686f702e6578616d706c652f72657475726e');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:20.952539+00', '2036-12-26 22:19:20.952539+00', 'dev', '\xa3cdc5fdbb8cfc40e255b20b7b09c4bbdb1674c12586035af14a05bca31e4699', 'pay_0663cd2e90d0ef6b5577c71e838fda8a', '\x08882712034555523217706d5f73616e64626f785f646973707574655f6c6f7374', '\x0a247061795f30363633636432653930643065663662353537376337316538333866646138611088271a0345555238025a0773616e64626f787801820117706d5f73616e64626f785f646973707574655f6c6f7374');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:24.199537+00', '2036-12-26 22:19:24.199537+00', 'dev', '\x5aa7534e06700e927969b5a4acf0201cb86cc0be2d7768254b851300c81b57d6', 'pay_0663cd2ec25d30ea9ffa616ec9d944aa', '\x006465736372697074696f6e206d65746164617461000884071203455552', '\x0a247061795f30363633636432656332356433306561396666613631366563396439343461611084071a0345555238017801d2010c08ece3d0d90610f8b7818001');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:24.264054+00', '2036-12-26 22:19:24.264054+00', 'dev', '\x6c2c34c8f22eb91459a9999173bd8745fdf2f73ec18b9568c9abcbdd02aa4979', 'pay_0663cd2ec25d30ea9ffa616ec9d944aa', '\x0a247061795f3036363363643265633235643330656139666661363136656339643934346161', '\x0a247061795f30363633636432656332356433306561396666613631366563396439343461611084071a0345555238016a0b08ece3d0d90610e8e2925f720c08ece3d0d90610f8b78180017801d2010c08ece3d0d90610f8b7818001');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:24.426286+00', '2036-12-26 22:19:24.426286+00', 'dev', '\xea7adfc58eb4b813a4aab7ea033151a88627f5dcf773a04adae7b7c49195eaf9', 'whe_0663cd2ec5d796a18d0f0b351d7fd70d', '\x0a18687474703a2f2f3132372e302e302e313a392f686f6f6b73120b646973707574652e776f6e', '\x0a247768655f30363633636432656335643739366131386430663062333531643766643730641218687474703a2f2f3132372e302e302e313a392f686f6f6b731a0b646973707574652e776f6e2001281f3a0c08ece3d0d90610a8ebd7cb014001');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:24.537548+00', '2036-12-26 22:19:24.537548+00', 'dev', '\xfbb16e82d225551862b494348bc6b608d8f92708edf2e25887cc47c0bd389b88', 'pay_0663cd2ec7857f4a9898791ebb78c493', '\x08882712034555523212706d5f73616e64626f785f756e6b6e6f776e', '\x0a247061795f30363633636432656337383537663461393839383739316562623738633439331088271a0345555238025a0773616e64626f787801820112706d5f73616e64626f785f756e6b6e6f776e');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:24.626185+00', '2036-12-26 22:19:24.626185+00', 'dev', '\xcd6af5dff2c9b732ab670e73ab4a4fd019a7a14570231eae4222b56ceef69e2b', 'pay_0663cd2ec8d4e1d3e8b2de82a96c183c', '\x0888271203455552320f706d5f73616e64626f785f736c6f77', '\x0a247061795f30363633636432656338643465316433653862326465383261393663313833631088271a0345555238025a0773616e64626f78780182010f706d5f73616e64626f785f736c6f77');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:26.757569+00', '2036-12-26 22:19:26.757569+00', 'dev', '\xb9be1afae8716e4ec211c5b8ab01a513d25721cf53f922fefa34bb8bed6dd2f6', 'ref_0663cd2ee971036ed8c182920590f03a', '\x0a247061795f303636336364326563386434653164336538623264653832613936633138336310ac02', '\x0a247265665f303636336364326565393731303336656438633138323932303539306630336112247061795f303636336364326563386434653164336538623264653832613936633138336318ac02220345555230013a0c08eee3d0d9061098ceb4ea02420c08eee3d0d9061098ceb4ea027a146b65795f37636364633032663134356631383334');
INSERT INTO idempotency_keys VALUES ('2026-12-29 22:19:26.835864+00', '2036-12-26 22:19:26.835864+00', 'dev', '\x3bb698702ff990a90d7a55e49b5699e5c141ffd52a616475092f837f2aa9dce9', 'pay_0663cd2eea96de1759077c96a020917c', '\x08a00612034a5059320f706d5f73616e64626f785f736c6f775001', '\x0a247061795f303636336364326565613936646531373539303737633936613032303931376310a0061a034a505938025a0773616e64626f78780182010f706d5f73616e64626f785f736c6f77c80101');
INSERT INTO key_lifetimes VALUES ('87600:00:00', '2026-12-29 22:19:35.525201+00');
INSERT INTO looks VALUES ('2026-12-29 23:19:20.802104+00', 2, NULL, 0, false, 'dev', 'pay_0663cd2e8e6c24064584ecd2a5768986', 'sandbox');
INSERT INTO oldest_release VALUES ('0.1.0', true);
INSERT INTO operations VALUES ('2026-12-29 22:19:24.537548+00', '2026-12-29 22:19:27.71381+00', 5000, 4, 4, false, 'dev', 'pay_0663cd2ec7857f4a9898791ebb78c493', 'pay_0663cd2ec7857f4a9898791ebb78c493', 'op_0663cd2ec78658cea36a7a07058b3166', 'charge', 'sandbox', '', 'the sandbox never answers for this payment method', false);
INSERT INTO operations VALUES ('2026-12-29 22:19:26.757569+00', '2026-12-29 22:19:28.767566+00', 300, 1, 1, false, 'dev', 'ref_0663cd2ee971036ed8c182920590f03a', 'pay_0663cd2ec8d4e1d3e8b2de82a96c183c', 'op_0663cd2ee971fbf4e7a92bc2f2d46344', 'refund', 'sandbox', '', 'the sandbox is slow', false);
INSERT INTO operations VALUES ('2026-12-29 22:19:26.835864+00', '2026-12-29 22:19:28.848259+00', 800, 1, 1, false, 'dev', 'pay_0663cd2eea96de1759077c96a020917c', 'pay_0663cd2eea96de1759077c96a020917c', 'op_0663cd2eea98071f13f87e78669da64f', 'charge_with_presence', 'sandbox', '', 'the sandbox is slow', false);
INSERT INTO orders VALUES ('2026-12-29 22:19:20.273159+00', 2, 'dev', 'ord_0663cd2e866ed335652ca04ae66564f2', 'tea');
INSERT INTO payments VALUES ('2026-12-29 22:19:18.691164+00', '2026-12-29 22:19:18.691164+00', 999, 0, 0, 0, 'PENDING', false, 'dev', 'pay_0663cd2e6e24d99c463b1b3095f1b27e', 'JPY', 'Thé 緑茶', '{"a": "1", "b": "2"}', 'order-1', '', '', '', '', '', 0, '', '', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:18.814358+00', '2026-12-29 22:19:18.94788+00', 700, 700, 0, 0, 'SUCCEEDED', false, 'dev', 'pay_0663cd2e7030c973bb202c952bdb3c69', 'USD', '', NULL, NULL, 'pm_sandbox_ok', 'cus_1', 'sandbox', 'sandbox_pay_0663cd2e7030c973bb202c952bdb3c69', '', 0, '', '', false, NULL, NULL, '2026-12-29 22:19:18.94788+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:19.083275+00', '2026-12-29 22:19:19.102149+00', 5000, 0, 0, 0, 'FAILED', false, 'dev', 'pay_0663cd2e743ee28f9a7965041defee2c', 'EUR', '', NULL, NULL, 'pm_sandbox_declined', '', 'sandbox', 'sandbox_pay_0663cd2e743ee28f9a7965041defee2c', 'card_declined', 0, 'The card was declined.', '', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:19.224878+00', '2026-12-29 22:19:19.238058+00', 5000, 0, 0, 0, 'AUTHORIZED', true, 'dev', 'pay_0663cd2e7673bbfb6a3de5fe2a37a8b4', 'EUR', '', NULL, NULL, 'pm_sandbox_ok', '', 'sandbox', 'sandbox_pay_0663cd2e7673bbfb6a3de5fe2a37a8b4', '', 0, '', '', false, NULL, NULL, NULL, '2027-01-05 22:19:19.236689+00', NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:19.361488+00', '2026-12-29 22:19:19.51507+00', 5000, 0, 0, 0, 'CANCELED', true, 'dev', 'pay_0663cd2e7889a388c9c9247e2fad7841', 'EUR', '', NULL, NULL, 'pm_sandbox_ok', '', 'sandbox', 'sandbox_pay_0663cd2e7889a388c9c9247e2fad7841', '', 0, '', '', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:19.661993+00', '2026-12-29 22:19:19.99515+00', 5000, 4200, 1000, 0, 'SUCCEEDED', true, 'dev', 'pay_0663cd2e7d1fa77a8e595a534f643b5a', 'EUR', '', NULL, NULL, 'pm_sandbox_ok', '', 'sandbox', 'sandbox_pay_0663cd2e7d1fa77a8e595a534f643b5a', '', 0, '', '', false, NULL, NULL, '2026-12-29 22:19:19.803914+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:20.055535+00', '2026-12-29 22:19:20.209988+00', 5000, 5000, 0, 0, 'SUCCEEDED', false, 'dev', 'pay_0663cd2e8321aa9145f2f61ab8d7e92e', 'EUR', '', NULL, NULL, 'pm_sandbox_refund_fails', '', 'sandbox', 'sandbox_pay_0663cd2e8321aa9145f2f61ab8d7e92e', '', 0, '', '', false, NULL, NULL, '2026-12-29 22:19:20.068842+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:20.562898+00', '2026-12-29 22:19:20.567147+00', 5000, 5000, 0, 0, 'SUCCEEDED', false, 'dev', 'pay_0663cd2e8adf0ab3799775b3b03d94fd', 'EUR', '', NULL, NULL, 'pm_sandbox_ok', 'cus_shared', 'sandbox', 'sandbox_pay_0663cd2e8adf0ab3799775b3b03d94fd', '', 0, '', '', true, NULL, NULL, '2026-12-29 22:19:20.567147+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:20.74056+00', '2026-12-29 22:19:20.745946+00', 5, 5, 0, 0, 'SUCCEEDED', false, 'neighbour', 'pay_0663cd2e8d959adf8d44147b60dc51fa', 'EUR', '', NULL, NULL, 'pm_sandbox_ok', 'cus_shared', 'sandbox', 'sandbox_pay_0663cd2e8d959adf8d44147b60dc51fa', '', 0, '', '', false, NULL, NULL, '2026-12-29 22:19:20.745946+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:20.795902+00', '2026-12-29 22:19:20.802303+00', 5000, 0, 0, 0, 'PROCESSING', false, 'dev', 'pay_0663cd2e8e6c24064584ecd2a5768986', 'EUR', '', NULL, NULL, 'pm_sandbox_3ds', '', 'sandbox', 'sandbox_pay_0663cd2e8e6c24064584ecd2a5768986', '', 0, '', 'https://shop.example/return', false, 'http://127.0.0.1:8080/sandbox/authenticate/pay_0663cd2e8e6c24064584ecd2a5768986/3cc7f4e4beab3136307ab7186b0256be', '2027-01-05 22:19:20.802043+00', NULL, NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:20.952539+00', '2026-12-29 22:19:24.097904+00', 5000, 5000, 0, 0, 'SUCCEEDED', false, 'dev', 'pay_0663cd2e90d0ef6b5577c71e838fda8a', 'EUR', '', NULL, NULL, 'pm_sandbox_dispute_lost', '', 'sandbox', 'sandbox_pay_0663cd2e90d0ef6b5577c71e838fda8a', '', 5000, '', '', false, NULL, NULL, '2026-12-29 22:19:20.965385+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:24.199537+00', '2026-12-29 22:19:24.268459+00', 900, 0, 0, 0, 'PENDING', false, 'dev', 'pay_0663cd2ec25d30ea9ffa616ec9d944aa', 'EUR', '', NULL, NULL, '', '', '', '', '', 0, '', '', false, NULL, NULL, NULL, NULL, '2026-12-29 22:19:24.268459+00');
INSERT INTO payments VALUES ('2026-12-29 22:19:24.537548+00', '2026-12-29 22:19:24.537548+00', 5000, 0, 0, 0, 'PROCESSING', false, 'dev', 'pay_0663cd2ec7857f4a9898791ebb78c493', 'EUR', '', NULL, NULL, 'pm_sandbox_unknown', '', 'sandbox', '', '', 0, '', '', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:24.626185+00', '2026-12-29 22:19:26.760031+00', 5000, 5000, 0, 300, 'SUCCEEDED', false, 'dev', 'pay_0663cd2ec8d4e1d3e8b2de82a96c183c', 'EUR', '', NULL, NULL, 'pm_sandbox_slow', '', 'sandbox', 'sandbox_pay_0663cd2ec8d4e1d3e8b2de82a96c183c', '', 0, '', '', false, NULL, NULL, '2026-12-29 22:19:26.681183+00', NULL, NULL);
INSERT INTO payments VALUES ('2026-12-29 22:19:26.835864+00', '2026-12-29 22:19:26.835864+00', 800, 0, 0, 0, 'PROCESSING', false, 'dev', 'pay_0663cd2eea96de1759077c96a020917c', 'JPY', '', NULL, NULL, 'pm_sandbox_slow', '', 'sandbox', '', '', 0, '', '', true, NULL, NULL, NULL, NULL, NULL);
INSERT INTO processor_cursors VALUES ('2026-12-29 22:19:18.02459+00', NULL, '2026-12-29 22:19:20.244799+00', 5, false, 'sandbox lines', '4 1798582752843385 1798582759039729 ');
INSERT INTO refunds VALUES ('2026-12-29 22:19:19.988546+00', '2026-12-29 22:19:19.99515+00', 1000, 'SUCCEEDED', 'dev', 'ref_0663cd2e82237dbe2b3bf6c427a5dbcc', 'pay_0663cd2e7d1fa77a8e595a534f643b5a', 'EUR', 'return-1', 'sandbox_ref_0663cd2e82237dbe2b3bf6c427a5dbcc', '', '', false, '', NULL, 'key_7ccdc02f145f1834', NULL);
INSERT INTO refunds VALUES ('2026-12-29 22:19:20.202338+00', '2026-12-29 22:19:20.209988+00', 5000, 'FAILED', 'dev', 'ref_0663cd2e856119de5409195f51c924af', 'pay_0663cd2e8321aa9145f2f61ab8d7e92e', 'EUR', NULL, 'sandbox_ref_0663cd2e856119de5409195f51c924af', 'refund_declined', 'The refund was declined.', false, '', NULL, 'key_7ccdc02f145f1834', NULL);
INSERT INTO refunds VALUES ('2026-12-29 22:19:26.760031+00', '2026-12-29 22:19:26.760031+00', 300, 'PROCESSING', 'dev', 'ref_0663cd2ee971036ed8c182920590f03a', 'pay_0663cd2ec8d4e1d3e8b2de82a96c183c', 'EUR', NULL, '', '', '', false, '', NULL, 'key_7ccdc02f145f1834', NULL);
INSERT INTO replicas VALUES ('2026-12-29 22:19:26.665549+00', 'acb250d1849a6155', '0.2.0');
INSERT INTO schema_migrations VALUES ('0001_initial', '\x7129fb00203664c52e191ef756470024ba6253c491692a9f2a3294eac6006af1', '2026-12-29 22:19:17.343385+00');
INSERT INTO schema_migrations VALUES ('0002_releases', '\xd52fbc5768289562427befd58f64ec000f93edda26007bbab8804eb044ada42e', '2026-12-29 22:19:17.476707+00');
INSERT INTO schema_migrations VALUES ('0003_neighbours', '\xcb0414ae068bab2f1e394dc71b3a57d1afa57fcbe6ba7aa98da3dd3019bbbf38', '2026-12-29 22:19:17.504582+00');
INSERT INTO schema_migrations VALUES ('0004_operations_by_turn', '\x10012691e688c666743a447fd6169a961fe0a064af2787db4e193ad050731988', '2026-12-29 22:19:17.548713+00');
INSERT INTO schema_migrations VALUES ('0005_webhooks', '\x40f0b27ad97bc5989143f87726e189ea572b5c1d96bad51f8088ff3e9daebcd5', '2026-12-29 22:19:17.552607+00');
INSERT INTO schema_migrations VALUES ('0006_real_cards', '\xfeaf14f5aedaa31d6f43f543f0e4ddcb7819058eeece521f8a8cd92faa440655', '2026-12-29 22:19:17.572569+00');
INSERT INTO schema_migrations VALUES ('0007_back_office', '\xbce4b7419579c1d7595b0cb67088ed43da6a69c8ff6cde77b9c55299690d7373', '2026-12-29 22:19:17.648954+00');
INSERT INTO schema_migrations VALUES ('0008_indexes', '\x8d69cc56b623551886a20d1bfe3184806258d7c274c2b27648ef13e5f3529029', '2026-12-29 22:19:17.871197+00');
INSERT INTO schema_migrations VALUES ('0009_capture_times', '\x0386f653aba0894a7f7e8553e278c549aee0476839443ec30c6c922f980ebaa0', '2026-12-29 22:19:17.874307+00');
INSERT INTO settlements VALUES ('2026-12-29 22:19:18.94788+00', 700, 21, 679, 700, false, 'dev', 'pay_0663cd2e7030c973bb202c952bdb3c69', 'txn_f41288cd25801d54c775f1e4f54a910f', 'charge', 'USD', 'po_sandbox_20261229_usd', 'sandbox_pay_0663cd2e7030c973bb202c952bdb3c69');
INSERT INTO webhook_endpoints VALUES ('2026-12-29 22:19:24.427161+00', NULL, '2026-12-29 22:19:26.873995+00', NULL, 0, 36, 8, 1, 0, false, 'dev', 'whe_0663cd2ec5d796a18d0f0b351d7fd70d', 'http://127.0.0.1:9/hooks', 'dispute.won', '');
ALTER TABLE ONLY api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY api_keys
    ADD CONSTRAINT api_keys_secret_hash_key UNIQUE (secret_hash);
ALTER TABLE ONLY chargeback_movements
    ADD CONSTRAINT chargeback_movements_pkey PRIMARY KEY (user_id, moved_at, payment_id);
ALTER TABLE ONLY comparisons
    ADD CONSTRAINT comparisons_pkey PRIMARY KEY (processor, user_id, payment_id);
ALTER TABLE ONLY discrepancies
    ADD CONSTRAINT discrepancies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY disputes
    ADD CONSTRAINT disputes_pkey PRIMARY KEY (user_id, id);
ALTER TABLE ONLY events
    ADD CONSTRAINT events_pkey PRIMARY KEY (user_id, sequence);
ALTER TABLE ONLY feed_heads
    ADD CONSTRAINT feeds_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY idempotency_keys
    ADD CONSTRAINT idempotency_keys_key UNIQUE (user_id, key_hash);
ALTER TABLE ONLY idempotency_keys REPLICA IDENTITY USING INDEX idempotency_keys_key;
ALTER TABLE ONLY key_lifetimes
    ADD CONSTRAINT key_lifetimes_pkey PRIMARY KEY (ttl);
ALTER TABLE ONLY looks
    ADD CONSTRAINT looks_pkey PRIMARY KEY (user_id, payment_id);
ALTER TABLE ONLY oldest_release
    ADD CONSTRAINT oldest_release_pkey PRIMARY KEY (is_the_row);
ALTER TABLE ONLY operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (user_id, resource_id);
ALTER TABLE ONLY orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (user_id, id);
ALTER TABLE ONLY payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (user_id, id);
ALTER TABLE ONLY payouts
    ADD CONSTRAINT payouts_pkey PRIMARY KEY (processor, id);
ALTER TABLE ONLY pending_events
    ADD CONSTRAINT pending_events_pkey PRIMARY KEY (user_id, serial);
ALTER TABLE ONLY processor_cursors
    ADD CONSTRAINT processor_cursors_pkey PRIMARY KEY (name);
ALTER TABLE ONLY processor_events
    ADD CONSTRAINT processor_events_pkey PRIMARY KEY (processor, id);
ALTER TABLE ONLY processor_senders
    ADD CONSTRAINT processor_senders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY refunds
    ADD CONSTRAINT refunds_pkey PRIMARY KEY (user_id, id);
ALTER TABLE ONLY replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY schema_backfills
    ADD CONSTRAINT schema_backfills_pkey PRIMARY KEY (name);
ALTER TABLE ONLY schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY settlements
    ADD CONSTRAINT settlements_pkey PRIMARY KEY (user_id, payment_id, id);
ALTER TABLE ONLY webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (user_id, id);
ALTER TABLE ONLY webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_user_id_slot_key UNIQUE (user_id, slot);
CREATE INDEX discrepancies_by_user ON discrepancies USING btree (user_id, created_at, id);
CREATE INDEX disputes_by_payment ON disputes USING btree (user_id, payment_id);
CREATE INDEX disputes_by_time ON disputes USING btree (user_id, created_at, id);
CREATE INDEX events_by_payment ON events USING btree (user_id, substr(resource,
CASE
    WHEN starts_with(type, 'refund.'::text) THEN 41
    ELSE 3
END, 36), sequence);
CREATE INDEX holds_by_expiry ON payments USING btree (capture_expires_at) WHERE (status = 'AUTHORIZED'::payment_status);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys USING btree (expires_at);
CREATE INDEX idempotency_keys_by_resource ON idempotency_keys USING btree (resource_id) WHERE (resource_id <> ''::text);
CREATE INDEX looks_by_turn ON looks USING btree (processor, urgency, due_at);
CREATE INDEX looks_that_fail ON looks USING btree (attempts) WHERE (attempts > 10);
CREATE INDEX open_discrepancies ON discrepancies USING btree (payment_id) WHERE (closed_at IS NULL);
CREATE INDEX operations_by_processor_reference ON operations USING btree (processor_reference COLLATE "C") WHERE (processor_reference <> ''::text);
CREATE INDEX operations_by_turn ON operations USING btree (processor, ((((bulk)::integer * 2) + ((lease = 0))::integer)), user_id, due_at);
CREATE INDEX payments_by_capture_time ON payments USING btree (user_id, COALESCE(captured_at, updated_at)) INCLUDE (captured_at, updated_at, captured_amount, currency) WHERE (captured_amount > 0);
CREATE INDEX payments_by_customer ON payments USING btree (user_id, customer COLLATE "C", created_at, id) WHERE (customer <> ''::text);
CREATE INDEX payments_by_metadata ON payments USING gin (jsonb_set('{}'::jsonb, ARRAY[user_id], metadata) jsonb_path_ops) WITH (fastupdate=off) WHERE (metadata IS NOT NULL);
CREATE INDEX payments_by_processor_reference ON payments USING btree (processor_reference COLLATE "C") WHERE (processor_reference <> ''::text);
CREATE INDEX payments_by_reference ON payments USING btree (user_id, reference) WHERE (reference IS NOT NULL);
CREATE INDEX payments_by_status ON payments USING btree (user_id, status, created_at, id);
CREATE UNIQUE INDEX payments_one_per_reference ON payments USING btree (user_id, reference) WHERE ((reference IS NOT NULL) AND (status <> ALL (ARRAY['FAILED'::payment_status, 'CANCELED'::payment_status])));
CREATE INDEX processor_events_by_age ON processor_events USING btree (received_at);
CREATE INDEX refunds_by_end_time ON refunds USING btree (user_id, updated_at) WHERE (status <> 'PROCESSING'::refund_status);
CREATE INDEX refunds_by_payment ON refunds USING btree (user_id, payment_id, created_at, id);
CREATE INDEX refunds_by_time ON refunds USING btree (user_id, created_at, id);
CREATE UNIQUE INDEX refunds_one_per_reference ON refunds USING btree (user_id, reference) WHERE ((reference IS NOT NULL) AND (status <> 'FAILED'::refund_status));
CREATE INDEX refunds_that_failed_late ON refunds USING btree (user_id, succeeded_at) WHERE (succeeded_at IS NOT NULL);
CREATE INDEX settlements_by_payout ON settlements USING btree (user_id, payout, created_at, id) WHERE (payout <> ''::text);
CREATE INDEX settlements_by_time ON settlements USING btree (user_id, created_at, id) INCLUDE (fee, currency);
ALTER TABLE ONLY refunds
    ADD CONSTRAINT refunds_user_id_payment_id_fkey FOREIGN KEY (user_id, payment_id) REFERENCES payments(user_id, id);
