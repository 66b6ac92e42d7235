#pragma once

#include <functional>
#include <vector>

#include "domain/requests.h"
#include "idempotency/engine.h"

namespace oncepay {

class PaymentCreator {
 public:
  // `on_commit` is told after each commit whether it may have left work for the processor.
  PaymentCreator(Engine& engine, PaymentPolicy policy,
                 std::function<void(bool owes_work)> on_commit);

  void Submit(Caller caller, Key key, const pb::CreatePaymentRequest& request, Reply<Answer> reply);

  // For batches. Validates a request; the mutation still lacks its reply.
  absl::StatusOr<Mutation> Prepare(Caller caller, Key key,
                                   const pb::CreatePaymentRequest& request) const;
  void SubmitAll(std::span<Mutation> mutations) { engine_.SubmitAll(lane_, mutations); }

 private:
  Engine& engine_;
  const PaymentPolicy policy_;
  Engine::Lane& lane_;
};

}  // namespace oncepay
