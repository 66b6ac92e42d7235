#include "cli/operator_commands.h"

#include "cli/lists.h"

namespace oncepay::cli {
namespace {

struct {
  std::string actor, outcome, failure_code, note;
  bool confirm_partial = false;
} operator_flags;

absl::StatusOr<pb::ListAuditEntriesRequest> EntriesWanted() {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::ListAuditEntriesRequest>());
  request.set_actor(operator_flags.actor);
  request.set_resource_id(given.id);
  return request;
}

absl::StatusOr<pb::ResolveOperationResponse> Resolve(const Client& client) {
  pb::ResolveOperationRequest request;
  request.set_id(given.id);
  request.set_outcome(operator_flags.outcome);
  request.set_processor_reference(given.processor_reference);
  if (!given.amount_minor.empty()) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, ParseMinorUnits(given.amount_minor));
    request.set_captured_amount(amount);
  }
  request.set_confirm_partial(operator_flags.confirm_partial);
  request.set_failure_code(operator_flags.failure_code);
  return client.ResolveOperation(request, given.idempotency());
}

absl::StatusOr<pb::CloseDiscrepancyResponse> Close(const Client& client) {
  pb::CloseDiscrepancyRequest request;
  request.set_id(given.id);
  request.set_note(operator_flags.note);
  return client.CloseDiscrepancy(request, given.idempotency());
}

absl::StatusOr<pb::Owner> FindOwner(const Client& client) {
  pb::FindOwnerRequest request;
  request.set_id(given.id);
  return client.FindOwner(request);
}

}  // namespace

void AddOperatorCommands(CommandList& list) {
  list.BeginGroup("audit", "See who has changed what");
  list.AddRaw("list", "List entries, newest first",
              Listing(&Client::ListAuditEntries, EntriesWanted))
      .Option("--actor", operator_flags.actor, "A key's id or a person's address")
      .Option("--resource", given.id, "An id; a payment's also selects its refunds")
      .Range()
      .Paged();

  list.BeginGroup("operator", "See to the whole deployment; needs the scope operate");
  list.Add("operations", "List what processors have yet to answer",
           [](const Client& client) { return client.ListOperations({}); });
  list.Add("retry", "Try an operation now", ById(&Client::RetryOperation)).Id().Keyed();
  list.Add("resolve", "Record an outcome that you have read at the processor", Resolve)
      .Id()
      .Keyed()
      .Option("--as", operator_flags.outcome, "succeeded, authorized, failed or canceled",
              /*required=*/true)
      .Option("--processor-reference", given.processor_reference, "The processor's id for it")
      .Option("--captured-amount-minor", given.amount_minor, "Only if less was taken")
      .Option("--confirm-partial", operator_flags.confirm_partial, "It is less on purpose")
      .Option("--failure-code", operator_flags.failure_code, "Shown to the user");
  list.Add("discrepancies", "List every open discrepancy",
           [](const Client& client) { return client.ListOpenDiscrepancies(); });
  list.Add("close", "Close a discrepancy", Close)
      .Id()
      .Keyed()
      .Option("--note", operator_flags.note, "What was done about it", /*required=*/true);
  list.Add("accounts", "List every account, with its health",
           [](const Client& client) { return client.ListAllAccounts(); });
  list.Add("replicas", "List the replicas",
           [](const Client& client) { return client.ListReplicas(); });
  list.Add("owner", "Find the user of an id", FindOwner).Id();
}

}  // namespace oncepay::cli
