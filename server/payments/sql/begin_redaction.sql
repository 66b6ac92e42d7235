-- The lock makes the sequencer pass over this feed, rather than wait for its events.
WITH head AS MATERIALIZED (SELECT FROM feed_heads WHERE user_id = @user_id FOR UPDATE)
SELECT (SELECT count(*) FROM head) AS heads,
       EXISTS (SELECT FROM refunds WHERE user_id = @user_id AND payment_id = @id AND status = 'PROCESSING')
         AS has_processing_refund
