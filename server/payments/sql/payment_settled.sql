{{payments/payment_past_action}}
  AND action_url IS NULL
