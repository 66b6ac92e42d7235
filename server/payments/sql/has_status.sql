-- `@status` is as the API names it, or empty. See action_url in migrations/0006_real_cards.sql.
@status IN ('', CASE WHEN action_url IS NULL THEN status::text ELSE 'REQUIRES_ACTION' END)
