SELECT create_payments(
  @any_user, @schema, @ttl, @serial, @bulk, @keys.key_hash, @keys.request, @new_payments.user_id,
  @new_payments.id, @new_payments.amount, @new_payments.currency, @new_payments.status,
  @new_payments.manual_capture, @new_payments.description, @new_payments.metadata,
  @new_payments.reference, @new_payments.payment_method, @new_payments.customer,
  @new_payments.processor, @new_payments.return_url, @new_payments.off_session,
  @new_payments.event_type, @new_payments.resource, @new_payments.owed_id,
  @new_payments.owed_kind, @new_payments.owed_amount, @new_payments.charge_timeout) AS rows
