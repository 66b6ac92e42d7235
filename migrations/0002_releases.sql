-- The oldest release that may use this schema. An older replica stops serving within seconds.
CREATE TABLE oldest_release (
  version text NOT NULL CHECK (version ~ '^[0-9]+\.[0-9]+\.[0-9]+$'),
  is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row)
);
INSERT INTO oldest_release (version) VALUES ('0.1.0');

-- Each replica proves that it can commit by updating its row.
CREATE TABLE replicas (
  seen_at timestamptz NOT NULL,
  id text COLLATE "C" PRIMARY KEY,
  version text NOT NULL
) WITH (fillfactor = 10);

-- How far each unfinished backfill has come.
CREATE TABLE schema_backfills (
  name text PRIMARY KEY,
  cursor text NOT NULL
);
