#pragma once

#include <functional>
#include <vector>

#include "domain/requests.h"
#include "idempotency/engine.h"
#include "idempotency/request.h"
#include "payments/transitions.h"

namespace oncepay {

// A valid CreatePayment, with the payment that it makes if its key is free.
struct CreateCall final : Request {
  CreateCall(Caller from, std::optional<Key> under, const pb::CreatePaymentRequest& normalized,
             std::optional<std::string_view> defaulted_field, Transition transition)
      : Request(std::move(from), std::move(under), normalized, defaulted_field),
        created(caller.user, caller.actor.id, std::move(transition)) {}

  OwnedTransition created;
  // Why this replica's settings or the accounts refuse it. They may have changed since its key was
  // used.
  absl::Status policy;
  // Its account depends on a saved method, or on where its customer has paid before, so `created`
  // is still PENDING.
  bool awaits_ways = false;
};

class PaymentCreator {
 public:
  PaymentCreator(Engine& engine, PaymentPolicy policy, JobRunner& jobs,
                 const std::function<void()>& on_commit);

  void Submit(Caller caller, std::optional<Key> key, pb::CreatePaymentRequest request,
              Reply<Answer> reply);

  // For batches. Validates a request; the call still lacks its reply.
  absl::StatusOr<std::unique_ptr<CreateCall>> Prepare(Caller caller, std::optional<Key> key,
                                                      pb::CreatePaymentRequest request,
                                                      bool in_batch) const;
  void SubmitAll(std::vector<std::unique_ptr<CreateCall>> calls);

 private:
  const PaymentPolicy policy_;
  Lane<CreateCall> accepted_;
  // Batches have a lane of their own, so that a checkout never waits for one.
  Lane<CreateCall> accepted_in_bulk_;
  Lane<CreateCall> refused_;
};

}  // namespace oncepay
