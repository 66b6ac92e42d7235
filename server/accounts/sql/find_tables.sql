SELECT to_regclass('accounts') IS NOT NULL AS has_accounts,
       to_regclass('payments') IS NOT NULL AS has_payments
