SELECT take_steps(
  @any_user, @schema, @ttl, @serial, @guards.read_version, @guards.key_hash, @guards.request,
  @guards.closed_id, @guards.closed_lease, @steps.user_id, @steps.id, @steps.updated_at,
  @steps.status_name, @steps.captured_amount, @steps.failure_code, @steps.processor,
  @steps.processor_reference, @steps.payment_method, @steps.customer, @steps.failure_message,
  @steps.return_url, @steps.off_session, @steps.action_url, @steps.action_expires_at,
  @steps.captured_at, @steps.capture_expires_at, @steps.event_type,
  @steps.resource, @steps.owed_id, @steps.owed_kind, @steps.owed_amount, @steps.charge_expires_at,
  @guards.closed_kind) AS rows
