INSERT INTO key_lifetimes AS l (ttl, used_until) VALUES ($1::interval, now() + $2::interval)
ON CONFLICT (ttl) DO UPDATE SET used_until = greatest(l.used_until, excluded.used_until)
