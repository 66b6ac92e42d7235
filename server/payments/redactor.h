#pragma once

#include <variant>

#include "domain/requests.h"
#include "idempotency/engine.h"
#include "idempotency/request.h"
#include "payments/v1/saved_method_service.pb.h"

namespace oncepay {

using Erasure = std::variant<pb::RedactPaymentRequest, pb::DeleteSavedMethodRequest>;

struct RedactCall;

// Erases a payment's text from its rows, its events and its keys, in one commit; or a saved method.
class PaymentRedactor {
 public:
  explicit PaymentRedactor(Engine& engine);

  void Submit(Caller caller, std::optional<Key> key, Erasure erasure, Reply<Answer> reply);

 private:
  Lane<RedactCall> lane_;
};

}  // namespace oncepay
