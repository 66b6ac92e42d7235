(SELECT part.*,
        (SELECT min(id) FROM refunds r WHERE r.user_id = @user_id AND r.payment_id = part.payment_id
                                         AND r.processor_reference = part.processor_reference
                                         AND r.processor_reference <> '') AS refund_id,
        (SELECT min(id) FROM disputes d WHERE d.user_id = @user_id AND d.payment_id = part.payment_id
                                          AND d.processor_reference = part.processor_reference) AS dispute_id,
        (SELECT reference FROM payments p WHERE p.user_id = @user_id AND p.id = part.payment_id) AS reference
 FROM settlements part
 WHERE user_id = @user_id AND $counts AND {{reports/page_of_lines}})
UNION ALL
(SELECT s.*, NULL, NULL, NULL FROM settlements s
 WHERE user_id = '' AND @with_own_lines AND {{reports/is_part_of_payout}} AND {{reports/page_of_lines}})
ORDER BY created_at DESC, id DESC LIMIT @count
