#pragma once

#include <variant>

#include "idempotency/engine.h"
#include "idempotency/request.h"
#include "payments/v1/operator_service.pb.h"
#include "processing/backlog.h"

namespace oncepay {

pb::Operation ShownOf(const OwedOperation& owed);
pb::Account ShownOf(const AccountTerms& terms);

using OperatorAction = std::variant<pb::RetryOperationRequest, pb::ResolveOperationRequest,
                                    pb::CloseDiscrepancyRequest>;

// The mutations of OperatorService. Each does what its command of `oncepayd` does, under a key.
class OperatorActions {
 public:
  struct Call;

  OperatorActions(Engine& engine, const Processing& processing);

  void Submit(Caller caller, std::optional<Key> key, OperatorAction action, Reply<Answer> reply);
  const Processing& processing() const { return processing_; }

 private:
  const Processing& processing_;
  Lane<Call> lane_;
};

}  // namespace oncepay
