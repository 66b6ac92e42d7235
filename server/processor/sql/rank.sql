(bulk::int * 2 + (lease = 0)::int)
