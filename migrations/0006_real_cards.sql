ALTER TABLE payments
  ADD disputed_amount bigint NOT NULL DEFAULT 0,
  ADD failure_message text NOT NULL DEFAULT '',
  ADD return_url text NOT NULL DEFAULT '',
  ADD off_session boolean NOT NULL DEFAULT false,
  -- A PROCESSING payment with these two is REQUIRES_ACTION. So release 0.1.0, which lacks that
  -- status, reads it as what it is to that release: a charge with no answer yet.
  ADD action_url text,
  ADD action_expires_at timestamptz,
  -- If release 0.1.0 recorded the capture, this can be NULL, and updated_at is then its time.
  ADD captured_at timestamptz,
  ADD capture_expires_at timestamptz;

ALTER TABLE refunds
  ADD failure_message text NOT NULL DEFAULT '',
  ADD external boolean NOT NULL DEFAULT false;

CREATE TABLE disputes (
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  evidence_due_at timestamptz,
  amount bigint NOT NULL CHECK (amount > 0),
  inquiry boolean NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  status text NOT NULL,
  currency text NOT NULL,
  reason text NOT NULL,
  processor_reference text NOT NULL,
  PRIMARY KEY (user_id, id)
);
CREATE INDEX disputes_by_payment ON disputes (user_id, payment_id);
CREATE INDEX disputes_by_time ON disputes (user_id, created_at, id);
COMMENT ON TABLE disputes IS 'Oncepay: by user';

-- Payments to read again at their processor. They are apart from operations, so that any number
-- can wait without slowing a lease or raising an alert.
CREATE TABLE looks (
  -- When a replica may next take it: as planned, after a backoff, or at the end of a lease.
  due_at timestamptz NOT NULL,
  -- Lowest first; see Urgency in processor/looks.h.
  urgency bigint NOT NULL,
  -- A random token from a lease until its report. Only a report that carries it counts.
  lease text,
  -- Leases since the last look that succeeded.
  attempts bigint NOT NULL DEFAULT 0,
  -- It has been asked for since the lease began, so what that finds may be too old.
  wanted_again boolean NOT NULL DEFAULT false,
  user_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  processor text NOT NULL,
  PRIMARY KEY (user_id, payment_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX looks_by_turn ON looks (processor, urgency, due_at);
CREATE INDEX looks_that_fail ON looks (attempts) WHERE attempts > 10;

-- The processor's events that have led to a look, for as long as they may come again.
CREATE TABLE processor_events (
  received_at timestamptz NOT NULL,
  processor text NOT NULL,
  id text COLLATE "C" NOT NULL,
  PRIMARY KEY (processor, id)
);
CREATE INDEX processor_events_by_age ON processor_events (received_at);

-- How far each recurring pass over a processor's lists has come.
CREATE TABLE processor_cursors (
  -- When the last whole pass began, and the one under way.
  synced_at timestamptz NOT NULL,
  pass_began_at timestamptz,
  leased_until timestamptz NOT NULL,
  -- Grows with every lease. Only a report that carries the latest value counts.
  lease bigint NOT NULL,
  -- Somebody has asked for a pass since the last one began.
  hurried boolean NOT NULL,
  -- The processor and the list, such as 'stripe changes'.
  name text PRIMARY KEY,
  -- Only the pass knows what it means. Empty at first.
  cursor text NOT NULL
) WITH (fillfactor = 10);

-- Where the processor's book and ours disagree, and only a person can mend it.
CREATE TABLE discrepancies (
  created_at timestamptz NOT NULL,
  closed_at timestamptz,
  -- When the money moved, or should have.
  moved_at timestamptz NOT NULL,
  processor_amount bigint NOT NULL,
  expected_amount bigint NOT NULL,
  -- Made from what it is about, so that it is recorded once however often it is found.
  id text COLLATE "C" PRIMARY KEY,
  kind text NOT NULL,
  -- These three are empty where they are not known.
  user_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  currency text NOT NULL,
  processor text NOT NULL,
  processor_reference text NOT NULL,
  note text NOT NULL DEFAULT ''
);
CREATE INDEX open_discrepancies ON discrepancies (payment_id) WHERE closed_at IS NULL;
CREATE INDEX discrepancies_by_user ON discrepancies (user_id, created_at, id);
