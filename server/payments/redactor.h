#pragma once

#include "domain/requests.h"
#include "idempotency/engine.h"
#include "idempotency/request.h"

namespace oncepay {

struct RedactCall;

// Erases a payment's text from its rows, its events and its keys, in one commit.
class PaymentRedactor {
 public:
  explicit PaymentRedactor(Engine& engine);

  void Submit(Caller caller, std::optional<Key> key, pb::RedactPaymentRequest request,
              Reply<Answer> reply);

 private:
  Lane<RedactCall> lane_;
};

}  // namespace oncepay
