#include "payments/changer.h"

#include "absl/functional/overload.h"
#include "audit/audit.h"
#include "base/crypto.h"
#include "domain/lifecycle.h"
#include "idempotency/claims.h"
#include "payments/unit_of_work.h"
#include "payments/way_finder.h"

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
                                  const UnitOfWork& work, const Charging& charging) {
  const Routing& routing = charging.routing;
  return std::visit(absl::Overload(
                        [&](const pb::ConfirmPaymentRequest& confirm) {
                          return Confirm(payment, confirm, charging);
                        },
                        [&](const pb::CapturePaymentRequest& capture) {
                          return Capture(payment, capture, routing);
                        },
                        [&](const pb::CancelPaymentRequest&) {
                          return Cancel(payment, work.OperationsOf(PaymentOf(call)), routing);
                        },
                        [&](const pb::CreateRefundRequest& refund) {
                          return StartRefund(payment, NewId("ref_"), refund, call.caller.actor.id,
                                             routing);
                        }),
                    call.change);
}

absl::StatusOr<Used> ApplyOne(const ChangeCall& call, const Charging& charging, UnitOfWork& work,
                              Holders& holders) {
  const pb::Payment* payment = work.Find(PaymentOf(call));
  if (payment == nullptr) return NotFound("payment");
  // Before the amount, so that a late retry of a full refund learns the id of the first.
  const std::optional<OwnedId> reference = RefundReferenceOf(call);
  if (reference && holders.contains(*reference))
    return ReferenceAlreadyUsed(holders.at(*reference));
  ABSL_ASSIGN_OR_RETURN(Transition transition, Decide(call, *payment, work, charging));
  ABSL_ASSIGN_OR_RETURN(const OwnedTransition* taken,
                        work.Take(call.caller.user, call.caller.actor.id, std::move(transition)));
  if (reference) holders[*reference] = taken->transition.resource_id();
  return call.Giving(taken->transition.resource_id(), taken->resource);
}

// A confirm begins a charge, as a create does, and its event says who sent it.
void AddAuditEntry(const ChangeCall& call, const std::string& resource_id,
                   std::vector<AuditEntry>& entries) {
  if (std::holds_alternative<pb::ConfirmPaymentRequest>(call.change)) return;
  const bool is_capture = std::holds_alternative<pb::CapturePaymentRequest>(call.change);
  AuditEntry& entry =
      entries.emplace_back(call.caller.actor, is_capture ? "payment.capture" : "payment.cancel",
                           resource_id, call.caller.user);
  if (const auto* refund = std::get_if<pb::CreateRefundRequest>(&call.change)) {
    entry.action = "refund.create";
    entry.payment_id = refund->payment_id();
  }
}

absl::StatusOr<Results> ApplyAll(Session& session, const PaymentPolicy& policy,
                                 const std::vector<ChangeCall*>& batch,
                                 std::span<const size_t> winners, JobRunner& jobs) {
  std::vector<OwnedId> payments;
  std::vector<OwnedId> references;
  for (const size_t winner : winners) {
    payments.push_back(PaymentOf(*batch[winner]));
    if (auto reference = RefundReferenceOf(*batch[winner]))
      references.push_back(*std::move(reference));
  }
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, std::move(payments)));
  ABSL_ASSIGN_OR_RETURN(Holders holders, FindRefundHolders(session, references));
  const std::shared_ptr<const Routing> routing = policy.routing();
  WayFinder finder(*routing);
  for (const size_t winner : winners) {
    const ChangeCall& call = *batch[winner];
    const auto* confirm = std::get_if<pb::ConfirmPaymentRequest>(&call.change);
    const pb::Payment* payment = work.Find(PaymentOf(call));
    if (confirm != nullptr && payment != nullptr)
      finder.Add(call.caller.user, WithMethod(*payment, *confirm).value_or(pb::Payment()));
  }
  ABSL_ASSIGN_OR_RETURN(const KnownWays known, finder.Find(session));
  Results results;
  std::vector<AuditEntry> entries;
  for (const size_t winner : winners) {
    const ChangeCall& call = *batch[winner];
    results.push_back(ApplyOne(call, {call.caller.user, policy, *routing, known}, work, holders));
    if (results.back().ok()) AddAuditEntry(call, results.back()->resource_id, entries);
  }
  ABSL_RETURN_IF_ERROR(Audit(session, entries));
  ABSL_RETURN_IF_ERROR(work.Write(session, jobs));
  return results;
}

}  // namespace

PaymentChanger::PaymentChanger(Engine& engine, const PaymentPolicy& policy, JobRunner& jobs,
                               const std::function<void()>& on_commit)
    : lane_(engine, [policy, &jobs, on_commit](Session& session, absl::Duration ttl,
                                               const std::vector<ChangeCall*>& batch) {
        return ClaimThenApply(session, ttl, {batch.begin(), batch.end()},
                              [&](std::span<const size_t> winners) {
                                session.AfterCommit(on_commit);
                                return ApplyAll(session, policy, batch, winners, jobs);
                              });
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
