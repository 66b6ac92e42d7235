{{payments/count_payments_from_rows}}
  AND reference = @reference
