#include "absl/strings/str_replace.h"
#include "api/api_sql.h"
#include "api/methods.h"
#include "api/operator_actions.h"
#include "api/unary.h"

namespace oncepay {
namespace {

absl::StatusOr<pb::ListOperationsResponse> ListOperations(
    Session& session, const Processing& processing, const pb::ListOperationsRequest& request) {
  const absl::Duration older_than = ToDuration(request.older_than());
  if (older_than < absl::ZeroDuration() || older_than > absl::Hours(87600))
    return InvalidField("older_than", "must be from 0 to ten years");
  ABSL_ASSIGN_OR_RETURN(const auto all, ListOwedOperations(session, processing, older_than));
  pb::ListOperationsResponse response;
  for (const OwedOperation& owed : all) *response.add_operations() = ShownOf(owed);
  return response;
}

absl::StatusOr<pb::ListOpenDiscrepanciesResponse> ListOpen(
    Session& session, const Processing& /*processing*/,
    const pb::ListOpenDiscrepanciesRequest& /*request*/) {
  ABSL_ASSIGN_OR_RETURN(const auto open, ListOpenDiscrepancies(session));
  pb::ListOpenDiscrepanciesResponse response;
  response.mutable_discrepancies()->Assign(open.begin(), open.end());
  return response;
}

std::string_view HealthOf(const AccountDirectory::Client& client) {
  if (client == nullptr) return "elsewhere";
  if (!client->is_proven()) return "key_unproven";
  return client->is_down() ? "down" : "ok";
}

absl::StatusOr<pb::ListAllAccountsResponse> ListAllAccounts(
    Session& session, const Processing& processing, const pb::ListAllAccountsRequest& /*request*/) {
  AccountDirectory& accounts = processing.accounts;
  ABSL_RETURN_IF_ERROR(accounts.Refresh(session));
  pb::ListAllAccountsResponse response;
  const std::shared_ptr<const Routing> routing = accounts.routing();
  for (const AccountTerms& terms : routing->all()) {
    const Account row = accounts.RowOf(terms.name).value_or(Account());
    pb::OperatedAccount& shown = *response.add_accounts();
    *shown.mutable_account() = ShownOf(terms);
    shown.mutable_users()->Assign(terms.users.begin(), terms.users.end());
    shown.set_identity(row.identity);
    shown.set_added(row.is_added());
    shown.set_health(HealthOf(accounts.Find(terms.name)));
  }
  return response;
}

absl::StatusOr<pb::ListReplicasResponse> ListReplicas(Session& session,
                                                      const Processing& /*processing*/,
                                                      const pb::ListReplicasRequest& /*request*/) {
  pb::ListReplicasResponse response;
  ABSL_RETURN_IF_ERROR(session.Run(api_sql::kListReplicas, {}, [&](const Row& row) {
    pb::Replica& replica = *response.add_replicas();
    replica.set_id(row.Text("id"));
    replica.set_version(row.Text("version"));
    *replica.mutable_seen_time() = ToTimestamp(row.Time("seen_at"));
    replica.set_running(row.Bool("running"));
  }));
  return response;
}

// Where the ids with one prefix are.
struct Home {
  std::string_view prefix;
  std::string_view table;
  std::string_view payment_column;
  std::string_view statement = api_sql::kFindAmongUsers;
};
constexpr auto kHomes =
    std::to_array<Home>({{"pay_", "payments", "id"},
                         {"ref_", "refunds", "payment_id"},
                         {"dis_", "disputes", "payment_id"},
                         {"spm_", "saved_methods", "''"},
                         {"ord_", "orders", "''", api_sql::kFindInSmallTable},
                         {"whe_", "webhook_endpoints", "''", api_sql::kFindInSmallTable},
                         {"key_", "api_keys", "''", api_sql::kFindInSmallTable},
                         {"dcy_", "discrepancies", "payment_id", api_sql::kFindInSmallTable}});

absl::StatusOr<pb::Owner> FindOwner(Session& session, const Processing& /*processing*/,
                                    const pb::FindOwnerRequest& request) {
  std::string id = request.id();
  Violations violations;
  NormalizeId("id", id, violations);
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  OwnedId found;
  const auto* home = std::ranges::find(kHomes, id.substr(0, 4), &Home::prefix);
  if (home == kHomes.end()) {
    ABSL_ASSIGN_OR_RETURN(auto payments, FindByReference(session, "", {id}));
    found = payments[id].payment;
  } else {
    ABSL_RETURN_IF_ERROR(session.Run(
        absl::StrReplaceAll(home->statement,
                            {{"$table", home->table}, {"$payment", home->payment_column}}),
        Params().Set("id", PaymentIdOf(id)),
        [&](const Row& row) { found = {row.String("user_id"), row.String("payment_id")}; }));
  }
  if (found.first.empty())
    return CallerError(absl::StatusCode::kNotFound, "OWNER_NOT_FOUND",
                       "No user has anything with that id.");
  pb::Owner owner;
  owner.set_user(found.first);
  owner.set_payment_id(found.second);
  return owner;
}

// Serves `query(Session&, Processing, request)`.
template <auto query, typename Request, typename Response>
void ServeOperatorRead(OwnedCall call, const Request& request, Response* response) {
  const Processing& processing = call->backend().operator_actions.processing();
  ServeQuery(
      std::move(call), {}, request, response,
      [&processing](Session& session, const std::string& /*user*/, const Request& own) {
        return query(session, processing, own);
      },
      /*is_slow=*/std::is_same_v<Request, pb::FindOwnerRequest>);
}

template <typename Request, typename Response>
void ServeOperatorAction(OwnedCall call, const Request& request, Response* response) {
  OperatorActions& actions = call->backend().operator_actions;
  ServeMutation(std::move(call), actions, request, response);
}

}  // namespace

void AddOperatorMethods(Handlers& handlers) {
  const auto add = [&](std::string_view name, auto serve) {
    handlers.Add(name, Scope::kOperate, serve);
  };
  add("/payments.v1.OperatorService/ListOperations",
      ServeOperatorRead<ListOperations, pb::ListOperationsRequest, pb::ListOperationsResponse>);
  add(kRetryOperation, ServeOperatorAction<pb::RetryOperationRequest, pb::RetryOperationResponse>);
  add(kResolveOperation,
      ServeOperatorAction<pb::ResolveOperationRequest, pb::ResolveOperationResponse>);
  add("/payments.v1.OperatorService/ListOpenDiscrepancies",
      ServeOperatorRead<ListOpen, pb::ListOpenDiscrepanciesRequest,
                        pb::ListOpenDiscrepanciesResponse>);
  add(kCloseDiscrepancy,
      ServeOperatorAction<pb::CloseDiscrepancyRequest, pb::CloseDiscrepancyResponse>);
  add("/payments.v1.OperatorService/ListAllAccounts",
      ServeOperatorRead<ListAllAccounts, pb::ListAllAccountsRequest, pb::ListAllAccountsResponse>);
  add("/payments.v1.OperatorService/ListReplicas",
      ServeOperatorRead<ListReplicas, pb::ListReplicasRequest, pb::ListReplicasResponse>);
  add("/payments.v1.OperatorService/FindOwner",
      ServeOperatorRead<FindOwner, pb::FindOwnerRequest, pb::Owner>);
}

}  // namespace oncepay
