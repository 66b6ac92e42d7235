-- This and the next three run while the replicas of an earlier release serve; 0014 shuts those out.

ALTER TYPE payment_status ADD VALUE 'REQUIRES_ACTION';

-- Who may charge each of a processor's customers. It spans users, so Citus does not distribute it.
CREATE TABLE customers (
  account text COLLATE "C" NOT NULL,
  -- SHA-256 of the processor's id, so that the row can outlast a redaction.
  hash bytea NOT NULL,
  -- The first who paid with it. Several only if they had all done so before this table was made.
  users text[] NOT NULL,
  PRIMARY KEY (hash, account)
);

ALTER TABLE payments
  ADD payer text COLLATE "C",
  -- NULL for the account that is named after its processor.
  ADD account text COLLATE "C";

-- The customer that Oncepay has made for a payer at an account.
CREATE TABLE payers (
  user_id text COLLATE "C" NOT NULL,
  account text COLLATE "C" NOT NULL,
  -- SHA-256 of the user's id for the payer, so that the row can outlast a redaction.
  hash bytea NOT NULL,
  -- Random. The processor knows the payer by nothing else.
  name text NOT NULL,
  -- The processor's id. Empty until it is known.
  customer text NOT NULL DEFAULT '',
  PRIMARY KEY (user_id, hash, account)
);
COMMENT ON TABLE payers IS 'Oncepay: by user';

CREATE TABLE saved_methods (
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  -- NULL once it is deleted. The row stays, for the job that removes it at the processor.
  payer text COLLATE "C",
  account text COLLATE "C" NOT NULL,
  -- The processor's ids.
  customer text NOT NULL,
  token text COLLATE "C" NOT NULL,
  summary jsonb,
  PRIMARY KEY (user_id, id)
);
CREATE INDEX saved_methods_by_time ON saved_methods (user_id, created_at, id) WHERE payer IS NOT NULL;
CREATE INDEX saved_methods_by_payer ON saved_methods (user_id, payer, created_at, id) WHERE payer IS NOT NULL;
CREATE INDEX saved_methods_by_token ON saved_methods (token) WHERE payer IS NOT NULL;
COMMENT ON TABLE saved_methods IS 'Oncepay: by user';

-- The payment that an event is about, or whose refund or dispute it is about; or its saved method.
ALTER TABLE pending_events ADD payment_id text COLLATE "C";
ALTER TABLE events ADD payment_id text COLLATE "C";

-- NULL if an earlier release stored the line. It is then its payment's.
ALTER TABLE settlements ADD account text COLLATE "C";

-- The attempts of each payment that authorizes first or has a hosted page, as far as they are searched
-- for or guarded. The payment's row has the rest.
CREATE TABLE attempts (
  -- When its payment must be routed again if no word comes.
  due_at timestamptz,
  has_fallback boolean NOT NULL,
  -- It stays so, even if its hold is released later.
  was_chosen boolean NOT NULL DEFAULT false,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  account text COLLATE "C" NOT NULL,
  processor_reference text COLLATE "C" NOT NULL DEFAULT '',
  -- What a payment's would be if this were its only attempt.
  status text NOT NULL,
  PRIMARY KEY (id, user_id)
);
CREATE UNIQUE INDEX attempts_one_chosen ON attempts (user_id, payment_id) WHERE was_chosen;
CREATE INDEX attempts_by_processor_reference ON attempts (processor_reference) WHERE processor_reference <> '';
CREATE INDEX attempts_by_due_time ON attempts (due_at) WHERE due_at IS NOT NULL;
COMMENT ON TABLE attempts IS 'Oncepay: by user';

-- Background work that any replica may lease.
CREATE TABLE jobs (
  created_at timestamptz NOT NULL,
  -- When a replica may next take it: as planned, after a backoff, or at the end of a lease. NULL for
  -- an operation that the processor has accepted, and that waits for its final word.
  due_at timestamptz,
  -- Of an operation. After this, no request is sent that could begin to move its money.
  begin_by timestamptz,
  -- Random, from a claim until its record. Only a record that carries it counts.
  lease bigint,
  -- Leases since it last got anywhere.
  tries bigint NOT NULL DEFAULT 0,
  -- Lowest first; see Priority in jobs/job.h.
  priority bigint NOT NULL,
  -- These two are an operation's.
  amount bigint NOT NULL DEFAULT 0,
  is_preparing boolean NOT NULL DEFAULT false,
  -- It has been asked for since the lease began, so what that finds may be too old.
  wanted_again boolean NOT NULL DEFAULT false,
  -- Empty if it is no user's.
  user_id text COLLATE "C" NOT NULL,
  kind text COLLATE "C" NOT NULL,
  subject text COLLATE "C" NOT NULL,
  account text COLLATE "C" NOT NULL,
  last_error text NOT NULL DEFAULT '',
  -- The rest are an operation's; see domain/operation.h.
  payment_id text COLLATE "C" NOT NULL DEFAULT '',
  operation_id text NOT NULL DEFAULT '',
  action text NOT NULL DEFAULT '',
  processor_reference text COLLATE "C" NOT NULL DEFAULT '',
  PRIMARY KEY (user_id, kind, subject)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
        autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
CREATE INDEX jobs_by_turn ON jobs (kind, account, priority, user_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_due_time ON jobs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_processor_reference ON jobs (processor_reference) WHERE processor_reference <> '';
CREATE INDEX unsent_charges ON jobs (begin_by) WHERE action = 'charge' AND (is_preparing OR tries = 0);
CREATE INDEX polls_that_fail ON jobs (tries) WHERE kind = 'poll' AND tries > 10;
COMMENT ON TABLE jobs IS 'Oncepay: by user';

-- What processors have said unasked, for as long as it may come again.
CREATE TABLE inbox (
  received_at timestamptz NOT NULL,
  account text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  attempt_reference text COLLATE "C" NOT NULL DEFAULT '',
  -- 'attempt', 'refund' or 'dispute' until its word has been applied. NULL for a mere hint.
  about text,
  -- The word: what that now is, its amount, the processor's id for it, and ours for the operation or
  -- the refund. The code is a failure's, or a dispute's reason. A hold or a dispute has a deadline.
  state text,
  amount bigint,
  reference text,
  local_id text,
  code text,
  message text,
  advice bigint,
  expires_at timestamptz,
  inquiry boolean,
  withdrawn_amount bigint,
  -- What an attempt was paid with.
  token text,
  customer text,
  summary jsonb,
  -- Of a hosted page that has yet to be shown.
  url text,
  PRIMARY KEY (account, id)
);
CREATE INDEX inbox_by_age ON inbox (received_at);
CREATE INDEX unapplied_words ON inbox (attempt_reference) WHERE about IS NOT NULL;

-- The people who may sign in to the console.
CREATE TABLE staff (
  created_at timestamptz NOT NULL DEFAULT now(),
  -- In lower case.
  address text COLLATE "C" PRIMARY KEY,
  users jsonb NOT NULL,
  -- With spaces between.
  scopes text NOT NULL
);

-- No row is ever changed or deleted.
CREATE TABLE audit_entries (
  created_at timestamptz NOT NULL,
  -- Empty if it is no user's.
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  actor text COLLATE "C" NOT NULL,
  actor_label text NOT NULL,
  action text NOT NULL,
  resource_id text COLLATE "C" NOT NULL,
  -- Only if the resource is a part of that payment.
  payment_id text COLLATE "C",
  PRIMARY KEY (user_id, created_at, id)
);
CREATE INDEX audit_entries_by_time ON audit_entries (created_at, id);
CREATE INDEX audit_entries_by_resource ON audit_entries (resource_id);
CREATE INDEX audit_entries_by_payment ON audit_entries (payment_id) WHERE payment_id IS NOT NULL;
COMMENT ON TABLE audit_entries IS 'Oncepay: by user';

-- How far each recurring pass over a processor's lists has come.
CREATE TABLE syncs (
  -- When the last whole pass began, and the one under way.
  synced_at timestamptz NOT NULL DEFAULT now(),
  pass_began_at timestamptz DEFAULT now(),
  -- See SyncPlace in processing/sync_jobs.h.
  period_start timestamptz NOT NULL DEFAULT 'epoch',
  period_end timestamptz NOT NULL DEFAULT 'epoch',
  stage bigint NOT NULL DEFAULT 0,
  after_time timestamptz NOT NULL DEFAULT 'epoch',
  after_user text NOT NULL DEFAULT '',
  after_id text NOT NULL DEFAULT '',
  -- The account and the list, such as 'stripe changes'; or 'movements', which is all accounts'.
  name text PRIMARY KEY
) WITH (fillfactor = 10);
