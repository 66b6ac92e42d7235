#include "api/operator_actions.h"

#include "absl/strings/str_replace.h"
#include "domain/requests.h"
#include "idempotency/claims.h"

namespace oncepay {

struct OperatorActions::Call final : Request {
  using Request::Request;
  OperatorAction action;
};

namespace {

// The first four of kOutcomeNames.
constexpr std::span kResolvedStates(kOutcomeNames.data(), 4);

void NormalizeOwnFields(pb::RetryOperationRequest& /*request*/, Violations& /*violations*/) {}

void NormalizeOwnFields(pb::ResolveOperationRequest& request, Violations& violations) {
  request.set_outcome(absl::AsciiStrToLower(absl::StripAsciiWhitespace(request.outcome())));
  if (std::ranges::count(kResolvedStates, request.outcome()) == 0)
    violations.Add("outcome", "must be succeeded, authorized, failed or canceled");
  NormalizeOptionalId("processor_reference", *request.mutable_processor_reference(), violations);
  NormalizeOptionalId("failure_code", *request.mutable_failure_code(), violations);
  if (request.captured_amount() < 0) violations.Add("captured_amount", "must not be negative");
}

void NormalizeOwnFields(pb::CloseDiscrepancyRequest& request, Violations& violations) {
  violations.CheckRequiredText("note", request.note(), limits::kDescription);
}

// One action, inside the batch's transaction. A CallerError is a refusal, which wrote nothing.
struct Act {
  Session& session;
  const Processing& processing;
  const OperatorActions::Call& call;

  absl::StatusOr<Used> Giving(const auto& resource) const {
    return call.Giving(resource.id(), resource.SerializeAsString());
  }

  absl::StatusOr<Used> operator()(const pb::RetryOperationRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(const OwedOperation owed,
                          RetryNow(session, processing, request.id(), call.caller.actor));
    return Giving(ShownOf(owed));
  }

  absl::StatusOr<Used> operator()(const pb::ResolveOperationRequest& request) const {
    const auto state = static_cast<Outcome::State>(
        std::ranges::find(kResolvedStates, request.outcome()) - kResolvedStates.begin());
    const Outcome outcome{state, request.captured_amount(), request.failure_code(),
                          request.processor_reference()};
    ABSL_ASSIGN_OR_RETURN(const OwedOperation owed,
                          Resolve(session, processing, request.id(),
                                  {outcome, request.confirm_partial()}, call.caller.actor));
    return Giving(ShownOf(owed));
  }

  absl::StatusOr<Used> operator()(const pb::CloseDiscrepancyRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(
        const pb::Discrepancy closed,
        CloseDiscrepancy(session, request.id(), request.note(), call.caller.actor));
    return Giving(closed);
  }
};

// The commands have flags where the API has fields.
absl::Status WithFieldNames(const absl::Status& refusal) {
  return CallerError(
      refusal.code(), ReasonOf(refusal),
      absl::StrReplaceAll(refusal.message(), {{"--processor-reference", "processor_reference"},
                                              {"--captured-amount", "captured_amount"},
                                              {"--confirm-partial", "confirm_partial"}}));
}

absl::StatusOr<Verdicts> CommitActions(const Processing& processing, Session& session,
                                       absl::Duration ttl,
                                       const std::vector<OperatorActions::Call*>& batch) {
  return ClaimThenApply(
      session, ttl, {batch.begin(), batch.end()},
      [&](std::span<const size_t> winners) -> absl::StatusOr<Results> {
        session.AfterCommit(processing.on_change);
        Results results;
        for (const size_t winner : winners) {
          absl::StatusOr<Used> used =
              std::visit(Act{session, processing, *batch[winner]}, batch[winner]->action);
          if (!used.ok() && ReasonOf(used.status()).empty()) return used.status();
          results.push_back(used.ok() ? std::move(used) : WithFieldNames(used.status()));
        }
        return results;
      });
}

}  // namespace

pb::Operation ShownOf(const OwedOperation& owed) {
  const Operation& operation = owed.operation;
  pb::Operation shown;
  shown.set_id(operation.id);
  shown.set_kind(NameOf(operation.kind));
  shown.set_user(owed.place.payment.first);
  shown.set_payment_id(owed.place.payment.second);
  shown.set_resource_id(operation.resource_id);
  shown.set_amount(operation.amount);
  shown.set_currency(owed.currency);
  shown.set_account(operation.account);
  shown.set_processor_reference(operation.reference);
  *shown.mutable_create_time() = ToTimestamp(owed.create_time);
  shown.set_tries(operation.tries);
  if (owed.due_time) *shown.mutable_next_try_time() = ToTimestamp(*owed.due_time);
  shown.set_sending(owed.is_being_sent);
  shown.set_last_error(owed.last_error);
  return shown;
}

OperatorActions::OperatorActions(Engine& engine, const Processing& processing)
    : processing_(processing),
      lane_(engine, std::bind_front(CommitActions, std::cref(processing)), /*most_batches=*/1) {}

void OperatorActions::Submit(Caller caller, std::optional<Key> key, OperatorAction action,
                             Reply<Answer> reply) {
  std::visit(
      [&](auto& request) {
        Violations violations;
        NormalizeId("id", *request.mutable_id(), violations);
        NormalizeOwnFields(request, violations);
        if (!violations.empty()) return reply(violations.ToStatus());
        auto call = std::make_unique<Call>(std::move(caller), std::move(key), request);
        call->action = std::move(request);
        call->reply = std::move(reply);
        lane_.Submit(std::move(call));
      },
      action);
}

}  // namespace oncepay
