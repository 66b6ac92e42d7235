-- A payout that has failed does not take back a line that a later one has paid.
excluded.payout <> '' AND (NOT excluded.payout_failed OR s.payout IN ('', excluded.payout))
