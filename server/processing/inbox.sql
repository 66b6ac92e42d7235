-- name: store_notifications
-- Stripe sends a webhook again for three days. A word that still waits is kept for much longer.
WITH forgotten AS (
  DELETE FROM inbox WHERE (account, id) IN (
    SELECT account, id FROM inbox
    WHERE received_at < now() - interval '4 days' AND id <> ALL (@news.id)
      AND (about IS NULL OR received_at < now() - interval '90 days')
    ORDER BY received_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
),
stored AS (
  INSERT INTO inbox (received_at, account, id, attempt_reference, about, state, amount, reference,
                     local_id, code, message, expires_at, inquiry, withdrawn_amount, advice, token, customer, summary, url)
  SELECT DISTINCT ON (id) now() + delay, @account, id, attempt_reference, about, state, amount, reference, local_id, code,
         message, expires_at, inquiry, withdrawn_amount, advice, token, customer, summary::jsonb, url
  FROM @news ORDER BY id, position
  -- The lock makes a repeat wait for a synchronous standby, which may lack the first.
  ON CONFLICT (account, id) DO UPDATE SET about = NULL WHERE false
  RETURNING id
)
SELECT position FROM @news WHERE id IN (SELECT id FROM stored)

-- name: read_unapplied
SELECT now(), * FROM inbox
WHERE account = @account AND attempt_reference = ANY (@wanted.reference) AND about IS NOT NULL
ORDER BY received_at

-- name: mark_applied
-- What concerns the payer goes, since a redaction does not reach it here.
UPDATE inbox SET about = NULL, message = '', token = '', customer = '', summary = NULL, url = ''
WHERE account = @account AND id = ANY (@applied.id)

-- name: note_payout
INSERT INTO payouts AS p (failed, account, id, cursor) VALUES (@failed, @account, @id, '')
ON CONFLICT (account, id) DO UPDATE SET failed = true, cursor = '' WHERE @failed AND NOT p.failed
