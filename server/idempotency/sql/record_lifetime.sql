INSERT INTO key_lifetimes AS l (ttl, used_until) VALUES (@ttl, now() + @in_use_for)
ON CONFLICT (ttl) DO UPDATE SET used_until = greatest(l.used_until, excluded.used_until)
