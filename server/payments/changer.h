#pragma once

#include <functional>
#include <string>
#include <variant>

#include "domain/requests.h"
#include "idempotency/engine.h"
#include "idempotency/request.h"
#include "jobs/runner.h"

namespace oncepay {

using Change = std::variant<pb::ConfirmPaymentRequest, pb::CapturePaymentRequest,
                            pb::CancelPaymentRequest, pb::CreateRefundRequest>;

struct ChangeCall;

// Confirms, captures, cancels and refunds: the mutations that lock a payment and then decide.
class PaymentChanger {
 public:
  PaymentChanger(Engine& engine, const PaymentPolicy& policy, JobRunner& jobs,
                 const std::function<void()>& on_commit);

  void Submit(Caller caller, std::optional<Key> key, Change change, Reply<Answer> reply);

 private:
  Lane<ChangeCall> lane_;
};

}  // namespace oncepay
