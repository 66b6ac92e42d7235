-- An endpoint is a leased cursor over its user's feed. No secret is stored: each is derived.
CREATE TABLE webhook_endpoints (
  created_at timestamptz NOT NULL,
  previous_secret_expires_at timestamptz,
  -- When a replica may next take it: the end of a lease, or of a backoff.
  due_at timestamptz NOT NULL,
  -- These two are about the event after the cursor.
  failing_since timestamptz,
  failures bigint NOT NULL,
  delivered_sequence bigint NOT NULL CHECK (delivered_sequence >= 0),
  -- Raised by whoever takes or changes the endpoint, which fences off the last holder.
  lease bigint NOT NULL,
  secret_version bigint NOT NULL,
  -- Holds a user to 16, whatever races.
  slot bigint NOT NULL CHECK (slot BETWEEN 0 AND 15),
  paused boolean NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  url text NOT NULL,
  -- With spaces between. Empty: all.
  event_types text NOT NULL,
  last_error text NOT NULL,
  PRIMARY KEY (user_id, id),
  UNIQUE (user_id, slot)
) WITH (fillfactor = 30);
COMMENT ON TABLE webhook_endpoints IS 'Oncepay: by user';
