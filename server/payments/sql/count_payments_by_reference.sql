{{payments/count_payments}}
  AND reference = @reference
