#include "payments/changer.h"

#include "absl/functional/overload.h"
#include "base/crypto.h"
#include "idempotency/claims.h"
#include "payments/on_citus.h"
#include "payments/payments_sql.h"
#include "payments/unit_of_work.h"

namespace oncepay {

struct ChangeCall final : Request {
  using Request::Request;
  Change change;
};

namespace {

OwnedId PaymentOf(const ChangeCall& call) {
  return {call.caller.user,
          std::visit(absl::Overload(
                         [](const pb::CreateRefundRequest& refund) { return refund.payment_id(); },
                         [](const auto& other) { return other.id(); }),
                     call.change)};
}

std::optional<OwnedId> RefundReferenceOf(const ChangeCall& call) {
  const auto* refund = std::get_if<pb::CreateRefundRequest>(&call.change);
  if (refund == nullptr || refund->reference().empty()) return std::nullopt;
  return OwnedId(call.caller.user, refund->reference());
}

absl::StatusOr<Transition> Decide(const ChangeCall& call, const pb::Payment& payment,
                                  const PaymentPolicy& policy) {
  const std::string& processor = policy.processor;
  return std::visit(absl::Overload(
                        [&](const pb::ConfirmPaymentRequest& confirm) {
                          return Confirm(payment, confirm, policy);
                        },
                        [&](const pb::CapturePaymentRequest& capture) {
                          return Capture(payment, capture, processor);
                        },
                        [&](const pb::CancelPaymentRequest&) { return Cancel(payment, processor); },
                        [&](const pb::CreateRefundRequest& refund) {
                          return StartRefund(payment, NewId("ref_"), refund, call.caller.actor,
                                             processor);
                        }),
                    call.change);
}

absl::StatusOr<Used> ApplyOne(const ChangeCall& call, const PaymentPolicy& policy, UnitOfWork& work,
                              Holders& holders) {
  const pb::Payment* payment = work.Find(PaymentOf(call));
  if (payment == nullptr) return NotFound("payment");
  // Before the amount, so that a late retry of a full refund learns the id of the first.
  const std::optional<OwnedId> reference = RefundReferenceOf(call);
  if (reference && holders.contains(*reference))
    return ReferenceAlreadyUsed(holders.at(*reference));
  ABSL_ASSIGN_OR_RETURN(Transition transition, Decide(call, *payment, policy));
  ABSL_ASSIGN_OR_RETURN(const OwnedTransition* taken,
                        work.Take(call.caller.user, std::move(transition)));
  if (reference) holders[*reference] = taken->transition.resource_id();
  return call.Giving(taken->transition.resource_id(), taken->resource);
}

bool CancelsProcessing(const ChangeCall& call, const UnitOfWork& work) {
  const pb::Payment* payment = work.Find(PaymentOf(call));
  return std::holds_alternative<pb::CancelPaymentRequest>(call.change) && payment != nullptr &&
         payment->status() == pb::PAYMENT_STATUS_PROCESSING;
}

// The lock on its operation keeps a lease from slipping in between. An error is the batch's.
absl::Status ApplyCancelOfProcessing(Session& session, const ChangeCall& call,
                                     std::string_view processor, UnitOfWork& work,
                                     Results& results) {
  const OwnedId id = PaymentOf(call);
  if (work.HasChanged(id)) return absl::AbortedError("the payment's operation is not written yet");
  const Params naming = Params().Set("user_id", id.first).Set("id", id.second);
  std::optional<OpenOperation> open;
  ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kLockOperation, naming, [&](const Row& row) {
    open = {ReadOperationKind(row), row.Bool("may_have_charged")};
  }));
  absl::StatusOr<Transition> transition = CancelProcessing(*work.Find(id), open, processor);
  if (!transition.ok()) {
    results.emplace_back(transition.status());
    return absl::OkStatus();
  }
  if (open) {
    ABSL_RETURN_IF_ERROR(transition->waits ? session.Run(payments_sql::kTurnIntoCancel,
                                                         Params(naming).Set("now", work.now()))
                                           : session.Run(payments_sql::kDropOperation, naming));
  }
  ABSL_ASSIGN_OR_RETURN(const OwnedTransition* taken, work.Take(id.first, *std::move(transition)));
  results.emplace_back(call.Giving(id.second, taken->resource));
  return absl::OkStatus();
}

absl::StatusOr<Results> ApplyAll(Session& session, const PaymentPolicy& policy,
                                 const std::vector<ChangeCall*>& batch,
                                 std::span<const size_t> winners) {
  std::vector<OwnedId> payments;
  std::vector<OwnedId> references;
  for (const size_t winner : winners) {
    payments.push_back(PaymentOf(*batch[winner]));
    if (auto reference = RefundReferenceOf(*batch[winner]))
      references.push_back(*std::move(reference));
  }
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, std::move(payments)));
  ABSL_ASSIGN_OR_RETURN(Holders holders, FindRefundHolders(session, references));
  Results results;
  for (const size_t winner : winners) {
    const ChangeCall& call = *batch[winner];
    if (CancelsProcessing(call, work)) {
      ABSL_RETURN_IF_ERROR(ApplyCancelOfProcessing(session, call, policy.processor, work, results));
    } else {
      results.push_back(ApplyOne(call, policy, work, holders));
    }
  }
  ABSL_RETURN_IF_ERROR(work.Write(session));
  return results;
}

absl::StatusOr<Verdicts> Commit(Session& session, absl::Duration ttl, const PaymentPolicy& policy,
                                const std::vector<ChangeCall*>& batch) {
  const auto commit = [&](const std::vector<ChangeCall*>& calls) {
    return ClaimThenApply(
        session, ttl, {calls.begin(), calls.end()},
        [&](std::span<const size_t> winners) { return ApplyAll(session, policy, calls, winners); });
  };
  if (!session.IsCitus()) return commit(batch);
  std::vector<Proposal> proposals;
  proposals.reserve(batch.size());
  for (const ChangeCall* call : batch) {
    proposals.push_back(
        {PaymentOf(*call),
         [call, &policy](const pb::Payment& payment) { return Decide(*call, payment, policy); },
         call});
  }
  return CommitTheRest(batch, TakeStepsOnCitus(session, ttl, proposals), commit);
}

}  // namespace

PaymentChanger::PaymentChanger(Engine& engine, const PaymentPolicy& policy,
                               const std::function<void()>& on_commit)
    : lane_(engine,
            [=](Session& session, absl::Duration ttl, const std::vector<ChangeCall*>& batch) {
              absl::StatusOr<Verdicts> verdicts = Commit(session, ttl, policy, batch);
              if (verdicts.ok()) on_commit();
              return verdicts;
            }) {}

void PaymentChanger::Submit(Caller caller, std::optional<Key> key, Change change,
                            Reply<Answer> reply) {
  const Violations violations =
      std::visit([](auto& request) { return Normalize(request); }, change);
  if (!violations.empty()) return reply(violations.ToStatus());
  auto call = std::visit(
      [&](const auto& request) {
        return std::make_unique<ChangeCall>(std::move(caller), std::move(key), request);
      },
      change);
  call->change = std::move(change);
  call->reply = std::move(reply);
  lane_.Submit(std::move(call));
}

}  // namespace oncepay
