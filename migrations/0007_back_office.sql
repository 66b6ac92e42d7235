ALTER TABLE api_keys
  ADD label text NOT NULL DEFAULT '',
  -- With spaces between. Empty: all. A key that has some is stored under the hash of its hash, so
  -- that release 0.1.0, which would let it do everything, does not find it.
  ADD scopes text NOT NULL DEFAULT '',
  ADD last_used_at timestamptz;

ALTER TABLE payments ADD redacted_at timestamptz;

ALTER TABLE refunds
  ADD reason text NOT NULL DEFAULT '',
  ADD metadata jsonb,
  ADD actor text NOT NULL DEFAULT '',
  -- Only for one that has since failed. A refund's last status dates from its updated_at.
  ADD succeeded_at timestamptz;

-- Each change of a payment's disputed_amount.
CREATE TABLE chargeback_movements (
  moved_at timestamptz NOT NULL,
  amount bigint NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  currency text NOT NULL,
  PRIMARY KEY (user_id, moved_at, payment_id)
);
COMMENT ON TABLE chargeback_movements IS 'Oncepay: by user';

-- The processor's own lines.
CREATE TABLE settlements (
  created_at timestamptz NOT NULL,
  -- These three are in `currency`, the settlement currency.
  gross bigint NOT NULL,
  fee bigint NOT NULL,
  net bigint NOT NULL,
  -- The gross amount in the payment's currency.
  moved bigint NOT NULL,
  payout_failed boolean NOT NULL,
  -- Both are empty for a line that belongs to no payment.
  user_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  currency text NOT NULL,
  payout text COLLATE "C" NOT NULL,
  processor_reference text NOT NULL,
  PRIMARY KEY (user_id, payment_id, id)
);
CREATE INDEX settlements_by_time ON settlements (user_id, created_at, id) INCLUDE (fee, currency);
CREATE INDEX settlements_by_payout ON settlements (user_id, payout, created_at, id) WHERE payout <> '';
COMMENT ON TABLE settlements IS 'Oncepay: by user';

CREATE TABLE payouts (
  failed boolean NOT NULL,
  processor text NOT NULL,
  id text COLLATE "C" NOT NULL,
  -- How far its lines have been fetched: empty at first, and NULL once they all have.
  cursor text,
  PRIMARY KEY (processor, id)
);

-- Payments whose money has moved in either book since the two were last compared.
CREATE TABLE comparisons (
  wanted_at timestamptz NOT NULL,
  processor text NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  payment_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (processor, user_id, payment_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
