-- As the index payments_by_metadata has it. It names the user, so no other index can tempt the planner.
jsonb_set('{}', ARRAY[user_id], metadata) @> jsonb_set('{}', ARRAY[@user_id], @metadata::jsonb)
AND metadata IS NOT NULL /*citus AND user_id = @user_id */
