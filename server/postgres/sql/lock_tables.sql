LOCK idempotency_keys, key_lifetimes, payments, operations, pending_events IN ROW EXCLUSIVE MODE
