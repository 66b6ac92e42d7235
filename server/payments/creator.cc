#include "payments/creator.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/crypto.h"
#include "idempotency/claims.h"
#include "payments/on_citus.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

using Calls = std::vector<CreateCall*>;

std::optional<OwnedId> ReferenceOf(const CreateCall& call) {
  const auto reference = ReferenceColumn(call.created.transition.payment);
  return reference ? std::optional(OwnedId(call.caller.user, *reference)) : std::nullopt;
}

// A race for a reference breaks its unique index, and the loser then comes here again.
absl::StatusOr<Verdicts> CommitAccepted(Session& session, absl::Duration ttl, const Calls& batch,
                                        bool bulk) {
  std::vector<OwnedId> references;
  for (const CreateCall* call : batch) {
    if (auto reference = ReferenceOf(*call)) references.push_back(*std::move(reference));
  }
  ABSL_ASSIGN_OR_RETURN(const Holders holders, FindPaymentHolders(session, references));

  std::vector<size_t> claimants;
  std::vector<Claim> claims;
  Transitions transitions;
  absl::flat_hash_set<OwnedId> wanted;
  for (size_t i = 0; i < batch.size(); ++i) {
    const CreateCall& call = *batch[i];
    const std::optional<OwnedId> reference = ReferenceOf(call);
    if (reference && holders.contains(*reference)) {
      claims.push_back({&call, ReferenceAlreadyUsed(holders.at(*reference))});
    } else if (reference && !wanted.insert(*reference).second) {
      continue;  // The next round will know whether the earlier call took the reference.
    } else {
      claims.push_back(
          {&call, call.Giving(call.created.transition.resource_id(), call.created.resource)});
    }
    claimants.push_back(i);
    transitions.push_back(&call.created);
  }

  Params params;
  SetNewPayments(transitions, params.Set("bulk", bulk));
  ABSL_ASSIGN_OR_RETURN(Verdicts judged, ClaimAndWrite(session, ttl, std::move(claims),
                                                       payments_sql::kCreate, std::move(params)));
  Verdicts verdicts(batch.size(), Again{});
  for (size_t i = 0; i < claimants.size(); ++i) verdicts[claimants[i]] = std::move(judged[i]);
  return verdicts;
}

absl::StatusOr<Verdicts> CommitOnCitus(Session& session, absl::Duration ttl, const Calls& batch,
                                       bool bulk) {
  return CommitTheRest(batch, CreateOnCitus(session, ttl, batch, bulk),
                       [&](const Calls& rest) { return CommitAccepted(session, ttl, rest, bulk); });
}

CommitBatch<CreateCall> CommitAndTell(const std::function<void(bool)>& on_commit, bool bulk) {
  return [on_commit, bulk](Session& session, absl::Duration ttl, const Calls& batch) {
    absl::StatusOr<Verdicts> verdicts =
        (session.IsCitus() ? CommitOnCitus : CommitAccepted)(session, ttl, batch, bulk);
    if (verdicts.ok()) {
      on_commit(std::ranges::any_of(
          batch, [](const CreateCall* call) { return call->created.transition.owed.has_value(); }));
    }
    return verdicts;
  };
}

// Takes the key before it refuses, and so waits for a first attempt that another replica accepted.
absl::StatusOr<Verdicts> CommitRefused(Session& session, absl::Duration ttl, const Calls& batch) {
  return ClaimThenApply(session, ttl, {batch.begin(), batch.end()},
                        [&](std::span<const size_t> winners) {
                          Results refusals;
                          for (const size_t winner : winners)
                            refusals.emplace_back(batch[winner]->policy);
                          return refusals;
                        });
}

}  // namespace

PaymentCreator::PaymentCreator(Engine& engine, PaymentPolicy policy,
                               const std::function<void(bool)>& on_commit)
    : policy_(std::move(policy)),
      accepted_(engine, CommitAndTell(on_commit, /*bulk=*/false)),
      accepted_in_bulk_(engine, CommitAndTell(on_commit, /*bulk=*/true), /*most_batches=*/3),
      refused_(engine, CommitRefused) {}

void PaymentCreator::Submit(Caller caller, std::optional<Key> key, pb::CreatePaymentRequest request,
                            Reply<Answer> reply) {
  auto call = Prepare(std::move(caller), std::move(key), std::move(request), /*in_batch=*/false);
  if (!call.ok()) return reply(call.status());
  (*call)->reply = std::move(reply);
  Lane<CreateCall>& lane = (*call)->policy.ok() ? accepted_ : refused_;
  lane.Submit(*std::move(call));
}

void PaymentCreator::SubmitAll(std::vector<std::unique_ptr<CreateCall>> calls) {
  for (std::unique_ptr<CreateCall>& call : calls) {
    if (!call->policy.ok()) refused_.Submit(std::move(call));
  }
  std::erase(calls, nullptr);
  accepted_in_bulk_.SubmitAll(std::move(calls));
}

absl::StatusOr<std::unique_ptr<CreateCall>> PaymentCreator::Prepare(
    Caller caller, std::optional<Key> key, pb::CreatePaymentRequest request, bool in_batch) const {
  const Violations violations = Normalize(request);
  std::optional<std::string_view> defaulted_field;
  if (request.currency().empty()) {
    request.set_currency(DefaultCurrency(request, policy_));
    defaulted_field = "currency";
  }
  absl::Status policy = CheckPolicy(request, policy_, violations);
  // No earlier call can have been accepted with such faults, or share a key that is not there.
  if (!violations.empty() || request.currency().size() > 3 || (!policy.ok() && !key)) return policy;

  Transition transition = Create(NewId("pay_"), request, policy_, in_batch);
  if (policy.ok()) {
    ABSL_RETURN_IF_ERROR(CheckInvariants(transition));
  }
  auto call = std::make_unique<CreateCall>(std::move(caller), std::move(key), request,
                                           defaulted_field, std::move(transition));
  call->policy = std::move(policy);
  return call;
}

}  // namespace oncepay
