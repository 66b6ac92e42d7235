SELECT {{payments/dispute_columns}} FROM disputes d
{{payments/of_payment}}
