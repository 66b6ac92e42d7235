-- The payout's own line is listed with it, but is their sum.
NOT (kind = 'payout' AND processor_reference = payout)
