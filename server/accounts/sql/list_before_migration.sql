-- The rows that migrations/0013_safe_defaults.sql will make.
SELECT processor AS name, processor, CASE processor WHEN 'sandbox' THEN false END AS live, '' AS id,
       '' AS identity, '' AS known_payment, NULL AS adopted_at, false AS needs_identity
FROM payments WHERE processor <> '' GROUP BY processor
