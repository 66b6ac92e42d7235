SELECT (SELECT count(*) FROM discrepancies WHERE closed_at IS NULL) AS discrepancies,
       (SELECT count(*) FROM looks WHERE attempts > 10) AS unreadable
