WITH account AS MATERIALIZED (SELECT processor AS name, cursor FROM payouts WHERE id = @payout)
SELECT EXISTS (SELECT FROM account)
       AND EXISTS (SELECT FROM payments WHERE user_id = @user_id AND processor IN (SELECT name FROM account))
       AND NOT EXISTS (SELECT FROM payments WHERE user_id < @user_id AND processor IN (SELECT name FROM account))
       AND NOT EXISTS (SELECT FROM payments WHERE user_id > @user_id AND processor IN (SELECT name FROM account))
         AS is_only_user,
       EXISTS (SELECT FROM account WHERE cursor IS NOT NULL) AS is_being_fetched,
       EXISTS (SELECT FROM settlements
               WHERE payout = @payout AND payout <> '' AND user_id <> @user_id
                 AND {{reports/is_part_of_payout}}) AS has_other_lines
