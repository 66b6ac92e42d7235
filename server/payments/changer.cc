#include "payments/changer.h"

#include "absl/functional/overload.h"
#include "base/crypto.h"
#include "idempotency/claims.h"
#include "payments/on_citus.h"
#include "payments/unit_of_work.h"

namespace oncepay {

struct PaymentChanger::Call final : Request {
  using Request::Request;
  Change change;
};

namespace {

using Call = PaymentChanger::Call;

OwnedId PaymentOf(const Call& call) {
  return {call.caller.user,
          std::visit(absl::Overload(
                         [](const pb::CreateRefundRequest& refund) { return refund.payment_id(); },
                         [](const auto& other) { return other.id(); }),
                     call.change)};
}

std::optional<OwnedId> RefundReferenceOf(const Call& call) {
  const auto* refund = std::get_if<pb::CreateRefundRequest>(&call.change);
  if (refund == nullptr || refund->reference().empty()) return std::nullopt;
  return OwnedId(call.caller.user, refund->reference());
}

absl::StatusOr<Step> Decide(const Call& call, const pb::Payment& payment,
                            std::string_view processor) {
  return std::visit(absl::Overload(
                        [&](const pb::ConfirmPaymentRequest& confirm) {
                          return Confirm(payment, confirm, processor);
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

absl::StatusOr<Used> ApplyOne(const Call& call, std::string_view processor, UnitOfWork& work,
                              Holders& holders) {
  const pb::Payment* payment = work.Find(PaymentOf(call));
  if (payment == nullptr) return NotFound("payment");
  // Before the amount, so that a late retry of a full refund learns the id of the first.
  const std::optional<OwnedId> reference = RefundReferenceOf(call);
  if (reference && holders.contains(*reference))
    return ReferenceAlreadyUsed(holders.at(*reference));
  ABSL_ASSIGN_OR_RETURN(Step step, Decide(call, *payment, processor));
  ABSL_ASSIGN_OR_RETURN(const OwnedStep* taken, work.Take(call.caller.user, std::move(step)));
  if (reference) holders[*reference] = taken->step.resource_id();
  return call.Giving(taken->step.resource_id(), taken->resource);
}

absl::StatusOr<Results> ApplyAll(Session& session, std::string_view processor,
                                 const std::vector<Call*>& batch, std::span<const size_t> winners) {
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
  for (const size_t winner : winners)
    results.push_back(ApplyOne(*batch[winner], processor, work, holders));
  ABSL_RETURN_IF_ERROR(work.Write(session));
  return results;
}

absl::StatusOr<Verdicts> Commit(Session& session, absl::Duration ttl, std::string_view processor,
                                const std::vector<Call*>& batch) {
  const auto commit = [&](const std::vector<Call*>& calls) {
    return ClaimThenApply(session, ttl, {calls.begin(), calls.end()},
                          [&](std::span<const size_t> winners) {
                            return ApplyAll(session, processor, calls, winners);
                          });
  };
  if (!session.IsCitus()) return commit(batch);
  std::vector<Proposal> proposals;
  proposals.reserve(batch.size());
  for (const Call* call : batch) {
    proposals.push_back(
        {PaymentOf(*call),
         [=](const pb::Payment& payment) { return Decide(*call, payment, processor); }, call});
  }
  return CommitTheRest(batch, TakeStepsOnCitus(session, ttl, proposals), commit);
}

}  // namespace

PaymentChanger::PaymentChanger(Engine& engine, const std::string& processor,
                               const std::function<void()>& on_commit)
    : lane_(engine, [=](Session& session, absl::Duration ttl, const std::vector<Call*>& batch) {
        absl::StatusOr<Verdicts> verdicts = Commit(session, ttl, processor, batch);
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
        return std::make_unique<Call>(std::move(caller), std::move(key), request);
      },
      change);
  call->change = std::move(change);
  call->reply = std::move(reply);
  lane_.Submit(std::move(call));
}

}  // namespace oncepay
