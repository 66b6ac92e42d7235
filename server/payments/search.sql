-- name: payment_filters
-- An empty filter passes all. The coalesce hides these from the planner, which would otherwise
-- expect almost no row to pass, and prefer a sort to an index's order. The first three have no
-- index, so they may meet every row.
coalesce(
  amount BETWEEN @min_amount AND @max_amount AND {{payments/passes_account_filter}} AND @currency IN ('', currency)
  AND user_id = @user_id AND created_at >= @start_time AND @status IN ('', status::text)
  AND @reference IN ('', reference) AND @customer IN ('', customer) AND @payer IN ('', payer)
  AND @processor_reference IN ('', processor_reference)
  AND (cardinality(@numbers.digits) = 0 OR ltrim(reference, '0') = ANY (@numbers.digits))
  AND (@metadata = '{}' OR metadata @> (SELECT @metadata::jsonb)), false)

-- name: has_metadata
-- As the index payments_by_metadata has it. It names the user, so no other index can tempt the planner.
jsonb_set('{}', ARRAY[user_id], metadata) @> jsonb_set('{}', ARRAY[@user_id], @metadata::jsonb)
AND metadata IS NOT NULL /*citus AND user_id = @user_id */

-- name: list_payments
-- Merges the newest of each status, so that one index serves lists with and without a status.
SELECT {{payments/payment_columns}}
FROM unnest(enum_range(NULL::payment_status)) AS statuses (name),
LATERAL (
  SELECT * FROM payments p
  WHERE user_id = @user_id AND status = name AND created_at >= @start_time
    AND (created_at, id) < (@before_time, @before_id) AND {{payments/payment_filters}}
  ORDER BY created_at DESC, id DESC LIMIT @count
) AS p
WHERE @status IN ('', name::text)
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: list_matching_payments
SELECT {{payments/payment_columns}} FROM payments p
WHERE user_id = @user_id AND $match AND (created_at, id) < (@before_time, @before_id)
  AND {{payments/payment_filters}}
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: list_payments_by_metadata
-- Materialized, so that the limit does not make a scan of the table look cheap.
WITH matches AS MATERIALIZED (
  SELECT * FROM payments p
  WHERE {{payments/has_metadata}}
    AND {{payments/payment_filters}}
    AND coalesce((created_at, id) < (@before_time, @before_id), false)
)
SELECT {{payments/payment_columns}}, count(*) OVER () < @most AS is_whole
FROM (SELECT * FROM matches LIMIT @most) p
ORDER BY created_at DESC, id DESC LIMIT @count

-- name: count_payments
SELECT count(*) FROM payments p
WHERE user_id = @user_id
  AND status = ANY (coalesce(string_to_array(nullif(@status, ''), ',')::payment_status[],
                             enum_range(NULL::payment_status)))
  AND created_at >= @start_time AND created_at < @end_time

-- name: count_matching_payments
{{payments/count_payments}}
  AND $match AND {{payments/payment_filters}}

-- name: count_payments_by_metadata
SELECT count(*) FROM payments p
WHERE {{payments/has_metadata}}
  AND {{payments/payment_filters}} AND coalesce(created_at < @end_time, false)
