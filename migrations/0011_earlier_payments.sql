-- backfill
-- Gives each customer its users, and each capture its time. Release 0.1.0 left a declined
-- PaymentIntent open, and stored no message: a poll cancels it. The cursor is an id and its user.
WITH part AS MATERIALIZED (
  SELECT user_id, id, status, processor, processor_reference, customer, failure_message FROM payments
  WHERE (user_id, id) > (substr(@cursor, strpos(@cursor, ' ') + 1), split_part(@cursor, ' ', 1))
  ORDER BY user_id, id LIMIT 2000
),
owned AS (
  INSERT INTO customers AS c (account, hash, users)
  SELECT processor, sha256(convert_to(customer, 'UTF8')), array_agg(DISTINCT user_id) FROM part
  WHERE customer <> '' AND processor <> '' GROUP BY 1, 2
  ON CONFLICT (account, hash) DO UPDATE SET users = c.users || excluded.users
  WHERE NOT c.users @> excluded.users
),
timed AS (
  UPDATE payments p SET captured_at = p.updated_at FROM part
  WHERE p.user_id = part.user_id AND p.id = part.id AND p.captured_amount > 0 AND p.captured_at IS NULL
),
polled AS (
  INSERT INTO jobs (created_at, due_at, priority, user_id, kind, subject, account)
  SELECT now(), now(), 2, user_id, 'poll', id, processor FROM part
  WHERE status = 'FAILED' AND processor = 'stripe' AND processor_reference <> '' AND failure_message = ''
  ON CONFLICT DO NOTHING
)
SELECT id || ' ' || user_id AS cursor FROM part ORDER BY user_id DESC, id DESC LIMIT 1
