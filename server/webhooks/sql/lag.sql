SELECT now(), least(now(), min(v.created_at)) AS oldest
FROM webhook_endpoints e
JOIN events v ON v.user_id = e.user_id AND v.sequence = e.delivered_sequence + 1
WHERE NOT e.paused
