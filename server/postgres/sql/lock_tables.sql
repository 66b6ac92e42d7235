LOCK idempotency_keys, key_lifetimes, payments, operations, feeds, events IN ROW EXCLUSIVE MODE
