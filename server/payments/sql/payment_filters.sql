-- An empty filter passes all. The coalesce hides these from the planner, which would otherwise
-- expect almost no row to pass, and prefer a sort to an index's order.
coalesce(
  user_id = @user_id AND created_at >= @start_time AND @status IN ('', status::text)
  AND @reference IN ('', reference) AND @customer IN ('', customer)
  AND @processor_reference IN ('', processor_reference) AND @currency IN ('', currency)
  AND (cardinality(@numbers.digits) = 0 OR ltrim(reference, '0') = ANY (@numbers.digits))
  AND amount BETWEEN @min_amount AND @max_amount
  AND (@metadata = '{}' OR metadata @> (SELECT @metadata::jsonb)), false)
