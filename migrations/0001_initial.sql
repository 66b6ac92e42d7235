-- Every per-user table leads its keys with user_id, so that it can be distributed on that column.
-- Identifiers use the "C" collation: they compare faster, and no library upgrade can reorder them.

CREATE TABLE api_keys (
  id text COLLATE "C" PRIMARY KEY,
  user_id text COLLATE "C" NOT NULL,
  secret_hash bytea NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

CREATE TABLE idempotency_keys (
  created_at timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  -- SHA-256 of the full method name, a NUL and the key.
  key_hash bytea NOT NULL,
  -- The resource created or changed. Empty for a voided key.
  resource_id text COLLATE "C" NOT NULL,
  -- The normalized request and the resource as first answered, in Protobuf's encoding. A time
  -- that the answer leaves out is created_at.
  request bytea NOT NULL,
  answer bytea NOT NULL,
  CONSTRAINT idempotency_keys_key UNIQUE (user_id, key_hash)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
ALTER TABLE idempotency_keys REPLICA IDENTITY USING INDEX idempotency_keys_key;

-- Each key lifetime that a replica has used, and a time after which it wrote no key with it.
CREATE TABLE key_lifetimes (
  ttl interval PRIMARY KEY,
  used_until timestamptz NOT NULL
);

CREATE TYPE payment_status AS ENUM
  ('PENDING', 'PROCESSING', 'AUTHORIZED', 'SUCCEEDED', 'FAILED', 'CANCELED');

CREATE TABLE payments (
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  amount bigint NOT NULL,
  captured_amount bigint NOT NULL DEFAULT 0,
  refunded_amount bigint NOT NULL DEFAULT 0,
  pending_refund_amount bigint NOT NULL DEFAULT 0,
  status payment_status NOT NULL,
  manual_capture boolean NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  currency text NOT NULL,
  description text NOT NULL,
  metadata jsonb,
  reference text COLLATE "C",
  payment_method text NOT NULL,
  customer text NOT NULL,
  processor text NOT NULL,
  processor_reference text NOT NULL DEFAULT '',
  failure_code text NOT NULL DEFAULT '',
  PRIMARY KEY (user_id, id),
  CONSTRAINT capture_within_amount CHECK (amount > 0 AND captured_amount BETWEEN 0 AND amount),
  CONSTRAINT refunds_within_capture CHECK (
    refunded_amount >= 0 AND pending_refund_amount BETWEEN 0 AND captured_amount - refunded_amount)
);
-- Serves lists with a status filter, and without one by merging the statuses.
CREATE INDEX payments_by_status ON payments (user_id, status, created_at, id);
CREATE INDEX payments_by_reference ON payments (user_id, reference) WHERE reference IS NOT NULL;
CREATE UNIQUE INDEX payments_one_per_reference ON payments (user_id, reference)
  WHERE reference IS NOT NULL AND status NOT IN ('FAILED', 'CANCELED');

CREATE TYPE refund_status AS ENUM ('PROCESSING', 'SUCCEEDED', 'FAILED');

CREATE TABLE refunds (
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  amount bigint NOT NULL CHECK (amount > 0),
  status refund_status NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  currency text NOT NULL,
  reference text COLLATE "C",
  processor_reference text NOT NULL,
  failure_code text NOT NULL,
  PRIMARY KEY (user_id, id),
  FOREIGN KEY (user_id, payment_id) REFERENCES payments (user_id, id)
);
CREATE INDEX refunds_by_payment ON refunds (user_id, payment_id, created_at, id);
CREATE UNIQUE INDEX refunds_one_per_reference ON refunds (user_id, reference)
  WHERE reference IS NOT NULL AND status <> 'FAILED';

CREATE TABLE orders (
  created_at timestamptz NOT NULL,
  quantity integer NOT NULL CHECK (quantity > 0),
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  item text NOT NULL,
  PRIMARY KEY (user_id, id)
);

-- A writer holds a user's row from numbering to commit, which puts sequences in commit order.
CREATE TABLE feeds (
  last_sequence bigint NOT NULL,
  user_id text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 50);

CREATE TABLE events (
  created_at timestamptz NOT NULL,
  sequence bigint NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  type text NOT NULL,
  -- The resource in Protobuf's encoding. A time that it leaves out is created_at.
  resource bytea NOT NULL,
  PRIMARY KEY (user_id, sequence)
);

-- Work owed to a processor. A row is deleted only together with the recording of its outcome.
CREATE TABLE operations (
  created_at timestamptz NOT NULL,
  -- When a worker may next take it: after a backoff, or at the end of a lease.
  due_at timestamptz NOT NULL,
  amount bigint NOT NULL,
  -- Grows with every lease. Only a report that carries the latest value counts.
  lease bigint NOT NULL DEFAULT 0,
  -- Leases since the processor last moved this operation forward.
  attempts integer NOT NULL DEFAULT 0,
  -- True from a lease until its report: until due_at, a call may be under way.
  leased boolean NOT NULL DEFAULT false,
  user_id text COLLATE "C" NOT NULL,
  -- The payment or refund that waits for it; each has one open operation at most.
  resource_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  -- The processor's idempotency keys derive from this.
  id text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  processor text NOT NULL,
  -- The processor's id for what this operation has begun there, once that is known.
  processor_reference text NOT NULL DEFAULT '',
  last_error text NOT NULL DEFAULT '',
  PRIMARY KEY (user_id, resource_id)
);
CREATE INDEX operations_by_due_time ON operations (processor, due_at);
