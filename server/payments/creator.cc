#include "payments/creator.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/crypto.h"
#include "domain/lifecycle.h"
#include "idempotency/claims.h"
#include "payments/on_citus.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"
#include "payments/way_finder.h"

namespace oncepay {
namespace {

using Calls = std::vector<CreateCall*>;

std::optional<OwnedId> ReferenceOf(const CreateCall& call) {
  const std::string& reference = call.created.transition.payment.reference();
  return reference.empty() ? std::nullopt : std::optional(OwnedId(call.caller.user, reference));
}

// Has `commit` write the payments of `calls`, and hands the charges that it has made to the runner.
absl::StatusOr<Verdicts> WritePayments(const Calls& calls, Fields fields, Priority priority,
                                       JobRunner& jobs,
                                       absl::FunctionRef<absl::StatusOr<Verdicts>(Params)> commit) {
  Transitions transitions;
  std::vector<OwedJob> owed;
  for (const CreateCall* call : calls) {
    const Transition& created = transitions.emplace_back(&call->created)->transition;
    owed.push_back(
        {call->caller.user, created.payment.id(),
         created.operations.empty() ? nullptr : &created.operations.begin()->second.value()});
  }
  Reservation reservation(jobs, kOperationJob);
  Params params = Naming(transitions);
  AddFields(transitions, /*of_payment=*/true, fields, params);
  AddEvents(transitions, params);
  AddOperations(owed, priority, reservation, params);
  params.SetTable("changes", transitions, Column("route_in", [](const OwnedTransition* owned) {
                    return owned->transition.route_in;
                  }));
  ABSL_ASSIGN_OR_RETURN(Verdicts verdicts, commit(std::move(params)));

  absl::flat_hash_set<std::string_view> charged;
  for (size_t i = 0; i < calls.size(); ++i) {
    const auto* committed = std::get_if<Committed>(&verdicts[i]);
    if (committed != nullptr && committed->by_this_call && owed[i].operation != nullptr)
      charged.insert(transitions[i]->transition.resource_id());
  }
  reservation.Committed([&](const Job& job) { return charged.contains(job.subject); });
  return verdicts;
}

// A race for a reference breaks its unique index, and the loser then comes here again.
absl::StatusOr<Verdicts> CommitAccepted(Session& session, absl::Duration ttl, const Calls& batch,
                                        Priority priority, JobRunner& jobs) {
  std::vector<OwnedId> references;
  for (const CreateCall* call : batch) {
    if (auto reference = ReferenceOf(*call)) references.push_back(*std::move(reference));
  }
  ABSL_ASSIGN_OR_RETURN(const Holders holders, FindPaymentHolders(session, references));

  std::vector<size_t> claimants;
  std::vector<Claim> claims;
  Calls written;
  absl::flat_hash_set<OwnedId> wanted;
  for (size_t i = 0; i < batch.size(); ++i) {
    const CreateCall& call = *batch[i];
    const std::optional<OwnedId> reference = ReferenceOf(call);
    if (!call.policy.ok()) {
      claims.push_back({&call, call.policy});
    } else if (reference && holders.contains(*reference)) {
      claims.push_back({&call, ReferenceAlreadyUsed(holders.at(*reference))});
    } else if (reference && !wanted.insert(*reference).second) {
      continue;  // The next round will know whether the earlier call took the reference.
    } else {
      claims.push_back(
          {&call, call.Giving(call.created.transition.resource_id(), call.created.resource)});
    }
    claimants.push_back(i);
    written.push_back(batch[i]);
  }

  ABSL_ASSIGN_OR_RETURN(Verdicts judged,
                        WritePayments(written, Fields::kGiven, priority, jobs, [&](Params params) {
                          return ClaimAndWrite(session, ttl, std::move(claims),
                                               payments_sql::kCreate, std::move(params));
                        }));
  Verdicts verdicts(batch.size(), Again{});
  for (size_t i = 0; i < claimants.size(); ++i) verdicts[claimants[i]] = std::move(judged[i]);
  return verdicts;
}

absl::StatusOr<Verdicts> CommitOnCitus(Session& session, absl::Duration ttl, const Calls& batch,
                                       Priority priority, JobRunner& jobs) {
  ABSL_ASSIGN_OR_RETURN(Verdicts verdicts,
                        WritePayments(batch, Fields::kAll, priority, jobs, [&](Params params) {
                          return CreateOnCitus(session, ttl, batch, std::move(params));
                        }));
  Calls rest;
  for (size_t i = 0; i < batch.size(); ++i) {
    if (std::holds_alternative<Again>(verdicts[i])) rest.push_back(batch[i]);
  }
  if (rest.empty()) return verdicts;
  absl::StatusOr<Verdicts> judged = CommitAccepted(session, ttl, rest, priority, jobs);
  if (!judged.ok()) {
    if (rest.size() == batch.size()) return judged;
    // As an error, it would have the calls that have just committed tried again.
    judged = Verdicts(rest.size(), absl::IsUnavailable(judged.status()) ? Verdict(judged.status())
                                                                        : Verdict(Blocked{}));
  }
  for (auto next = judged->begin(); Verdict& verdict : verdicts) {
    if (std::holds_alternative<Again>(verdict)) verdict = std::move(*next++);
  }
  return verdicts;
}

// An error is a refusal.
absl::Status Charge(Transition& created, const Charging& charging, bool in_batch) {
  ABSL_RETURN_IF_ERROR(ChargeAtOnce(created, charging, in_batch));
  return CheckInvariants(created);
}

absl::Status ChargeByKnownWays(Session& session, const Calls& batch, const PaymentPolicy& policy,
                               bool in_batch) {
  const std::shared_ptr<const Routing> routing = policy.routing();
  WayFinder finder(*routing);
  for (const CreateCall* call : batch) {
    if (call->awaits_ways) finder.Add(call->caller.user, call->created.transition.payment);
  }
  ABSL_ASSIGN_OR_RETURN(const KnownWays known, finder.Find(session));
  for (CreateCall* call : batch) {
    if (!std::exchange(call->awaits_ways, false)) continue;
    Transition created = std::move(call->created.transition);
    call->policy = Charge(created, {call->caller.user, policy, *routing, known}, in_batch);
    call->created = {call->caller.user, call->caller.actor.id, std::move(created)};
  }
  return absl::OkStatus();
}

CommitBatch<CreateCall> CommitAndTell(Priority priority, const PaymentPolicy& policy,
                                      JobRunner& jobs, const std::function<void()>& on_commit) {
  return [priority, &policy, &jobs, on_commit](Session& session, absl::Duration ttl,
                                               const Calls& batch) -> absl::StatusOr<Verdicts> {
    ABSL_RETURN_IF_ERROR(ChargeByKnownWays(session, batch, policy, priority == Priority::kBulk));
    const bool has_refusal =
        std::ranges::any_of(batch, [](const CreateCall* call) { return !call->policy.ok(); });
    absl::StatusOr<Verdicts> verdicts =
        (session.IsCitus() && !has_refusal ? CommitOnCitus : CommitAccepted)(session, ttl, batch,
                                                                             priority, jobs);
    if (verdicts.ok()) on_commit();
    return verdicts;
  };
}

// Takes the key before it refuses, and so waits for a first try that another replica accepted.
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

PaymentCreator::PaymentCreator(Engine& engine, PaymentPolicy policy, JobRunner& jobs,
                               const std::function<void()>& on_commit)
    : policy_(std::move(policy)),
      accepted_(engine, CommitAndTell(Priority::kAwaited, policy_, jobs, on_commit)),
      accepted_in_bulk_(engine, CommitAndTell(Priority::kBulk, policy_, jobs, on_commit),
                        /*most_batches=*/3),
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
    request.set_currency(DefaultCurrency(request, policy_, caller.user));
    defaulted_field = "currency";
  }
  absl::Status policy = CheckPolicy(request, policy_, violations);
  // No earlier call can have been accepted with such faults.
  if (!violations.empty() || request.currency().size() > 3) return policy;

  Transition transition = Create(NewId("pay_"), request);
  const std::shared_ptr<const Routing> routing = policy_.routing();
  WayFinder finder(*routing);
  finder.Add(caller.user, transition.payment);
  const bool awaits_ways = policy.ok() && !finder.empty();
  if (policy.ok() && !awaits_ways)
    policy = Charge(transition, {caller.user, policy_, *routing, {}}, in_batch);
  if (!policy.ok() && !key) return policy;
  auto call = std::make_unique<CreateCall>(std::move(caller), std::move(key), request,
                                           defaulted_field, std::move(transition));
  call->policy = std::move(policy);
  call->awaits_ways = awaits_ways;
  return call;
}

}  // namespace oncepay
