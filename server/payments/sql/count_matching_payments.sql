{{payments/count_payments}}
  AND $match AND {{payments/payment_filters}}
