{{payments/count_payments}}
  AND {{payments/has_status}}
