-- Only a database from before accounts were remembered can hold both.
SELECT coalesce(bool_or(live IS NOT FALSE) AND bool_or(name = 'sandbox'), false) AS leaves_out_sandbox
FROM accounts
