SELECT {{payments/refund_columns}} FROM refunds r
{{payments/of_payment}}
