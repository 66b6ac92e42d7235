-- This and the next two run while the replicas of an earlier release serve; 0013 shuts those out.

ALTER TYPE payment_status ADD VALUE 'REQUIRES_ACTION';

-- Who may charge each of a processor's customers. It spans users, so Citus does not distribute it.
CREATE TABLE customers (
  account text COLLATE "C" NOT NULL,
  -- SHA-256 of the processor's id, so that the row can outlast a redaction.
  hash bytea NOT NULL,
  -- The first who paid with it. Several only if they had all done so before this table was made.
  users text[] NOT NULL,
  PRIMARY KEY (account, hash)
);
