INSERT INTO signing_key AS k (fingerprint, inherited) VALUES (@fingerprint, @inherited)
ON CONFLICT (is_the_row) DO UPDATE
SET fingerprint = CASE WHEN @replaces THEN excluded.fingerprint ELSE k.fingerprint END,
    inherited = CASE WHEN @replaces_inherited THEN excluded.fingerprint ELSE k.inherited END
RETURNING inherited
