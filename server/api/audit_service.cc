#include "absl/strings/str_replace.h"
#include "api/unary.h"
#include "audit/audit_sql.h"
#include "payments/paging.h"
#include "payments/v1/audit_service.pb.h"

namespace oncepay {
namespace {

pb::AuditEntry ReadAuditEntry(const Row& row) {
  pb::AuditEntry entry;
  entry.set_id(row.Text("id"));
  *entry.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  entry.set_actor(row.Text("actor"));
  entry.set_actor_label(row.Text("actor_label"));
  entry.set_action(row.Text("action"));
  entry.set_resource_id(row.Text("resource_id"));
  entry.set_user(row.Text("user_id"));
  entry.set_payment_id(row.TextOrNull("payment_id").value_or(""));
  return entry;
}

// With no user, everybody's.
absl::StatusOr<pb::ListAuditEntriesResponse> ListAuditEntries(
    Session& session, const std::string& user, const pb::ListAuditEntriesRequest& request) {
  const TimeSpan span(request);
  const std::string& resource = request.resource_id();
  Params filters;
  filters.Set("actor", request.actor()).Set("start_time", span.start);
  if (!user.empty()) filters.Set("user_id", user);
  if (!resource.empty()) filters.Set("resource", resource);
  const std::string sql = absl::StrReplaceAll(
      audit_sql::kList,
      {{"$user", user.empty() ? "true" : "user_id = @user_id"},
       {"$resource",
        resource.empty() ? "true" : "(resource_id = @resource OR payment_id = @resource)"}});
  pb::ListAuditEntriesResponse response;
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(
          request,
          absl::StrCat("audit\n", user, "\n", span.ToString(), request.actor(), "\n", resource),
          filters, RowsOf(session, sql, ReadAuditEntry), *response.mutable_entries()));
  return response;
}

void ServeAuditEntries(OwnedCall arrived, const pb::ListAuditEntriesRequest& given,
                       pb::ListAuditEntriesResponse* response) {
  Admit(std::move(arrived), {.calls = 1}, [&given, response](OwnedCall call) {
    pb::ListAuditEntriesRequest request = given;
    Violations violations = NormalizeTimedPage(request);
    NormalizeOptionalId("actor", *request.mutable_actor(), violations);
    NormalizeOptionalId("resource_id", *request.mutable_resource_id(), violations);
    const bool sees_all = call->identity().scopes.Allow(Scope::kOperate);
    absl::Status refusal = Authorize(call->identity(), sees_all ? Scope::kOperate : Scope::kRead);
    refusal.Update(violations.ToStatus());
    if (!refusal.ok()) return Finish(std::move(call), refusal);
    const Caller caller = call->caller();
    FinishWithRead(
        std::move(call), caller, response,
        [request, sees_all](Session& session, const std::string& user) {
          return ListAuditEntries(session, sees_all ? "" : user, request);
        },
        /*is_slow=*/!request.actor().empty() && request.resource_id().empty());
  });
}

}  // namespace

void AddAuditMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.AuditService/ListAuditEntries", Scope::kNone, ServeAuditEntries);
}

}  // namespace oncepay
