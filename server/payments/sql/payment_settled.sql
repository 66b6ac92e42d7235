{{payments/payment_past_action}}
  AND status = 'PROCESSING'
