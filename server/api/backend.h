#pragma once

#include "api/admission.h"
#include "auth/authenticator.h"
#include "events/feed.h"
#include "idempotency/key_state.h"
#include "orders/orders.h"
#include "payments/changer.h"
#include "payments/creator.h"
#include "payments/redactor.h"
#include "postgres/readers.h"

namespace oncepay {

class EndpointEditor;
class OperatorActions;

// Everything that handlers use. It outlives them.
struct Backend {
  Admission& admission;
  Authenticator& authenticator;
  Readers& readers;
  // For reads whose time grows with the data.
  Readers& slow_readers;
  KeyVoider& key_voider;
  PaymentCreator& payment_creator;
  PaymentChanger& payment_changer;
  PaymentRedactor& payment_redactor;
  OrderCreator& order_creator;
  // Null without a signing key.
  EndpointEditor* endpoint_editor;
  OperatorActions& operator_actions;
  Waiters& payment_waiters;
  JobRunner& jobs;
  const PaymentPolicy& policy;
  Feed& feed;
  absl::Duration key_ttl;
  bool key_required;
};

}  // namespace oncepay
