-- A charge that was never sent, and whose time is over, is left to ChargeExpirer.
account = @account AND due_at BETWEEN @since AND now()
AND (kind <> 'charge' OR may_have_charged OR begin_by > now())
