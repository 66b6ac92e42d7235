#include "payments/changer.h"

#include "absl/functional/overload.h"
#include "base/crypto.h"
#include "domain/lifecycle.h"
#include "idempotency/claims.h"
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
                                  const UnitOfWork& work, const PaymentPolicy& policy) {
  const std::string& processor = policy.processor;
  return std::visit(absl::Overload(
                        [&](const pb::ConfirmPaymentRequest& confirm) {
                          return Confirm(payment, confirm, policy);
                        },
                        [&](const pb::CapturePaymentRequest& capture) {
                          return Capture(payment, capture, processor);
                        },
                        [&](const pb::CancelPaymentRequest&) {
                          return Cancel(payment, work.OperationOf(PaymentOf(call)), processor);
                        },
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
  ABSL_ASSIGN_OR_RETURN(Transition transition, Decide(call, *payment, work, policy));
  ABSL_ASSIGN_OR_RETURN(const OwnedTransition* taken,
                        work.Take(call.caller.user, std::move(transition)));
  if (reference) holders[*reference] = taken->transition.resource_id();
  return call.Giving(taken->transition.resource_id(), taken->resource);
}

absl::StatusOr<Results> ApplyAll(Session& session, const PaymentPolicy& policy,
                                 const std::vector<ChangeCall*>& batch,
                                 std::span<const size_t> winners, Reservation& reservation) {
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
    results.push_back(ApplyOne(*batch[winner], policy, work, holders));
  ABSL_RETURN_IF_ERROR(work.Write(session, &reservation));
  return results;
}

}  // namespace

PaymentChanger::PaymentChanger(Engine& engine, const PaymentPolicy& policy, JobRunner& jobs,
                               const std::function<void()>& on_commit)
    : lane_(engine, [policy, &jobs, on_commit](Session& session, absl::Duration ttl,
                                               const std::vector<ChangeCall*>& batch) {
        Reservation reservation(jobs, kOperationJob);
        absl::StatusOr<Verdicts> verdicts = ClaimThenApply(
            session, ttl, {batch.begin(), batch.end()}, [&](std::span<const size_t> winners) {
              return ApplyAll(session, policy, batch, winners, reservation);
            });
        if (!verdicts.ok()) return verdicts;
        reservation.Committed([](const Job&) { return true; });
        on_commit();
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
