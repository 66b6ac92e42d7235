-- One replica at a time adds an account. No test payment is made or leased meanwhile, and none is
-- leased once its account has gone.
LOCK operations, accounts IN EXCLUSIVE MODE
