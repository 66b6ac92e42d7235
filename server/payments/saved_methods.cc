#include "payments/saved_methods.h"

#include "absl/strings/str_replace.h"
#include "base/call.h"
#include "base/json.h"
#include "jobs/job.h"
#include "payments/paging.h"
#include "payments/payments_sql.h"

namespace oncepay {
namespace {

Params NamingMethod(const OwnedId& id) {
  return Params().Set("user_id", id.first).Set("id", id.second);
}

absl::Status WriteMethodEvent(Session& session, const std::string& user, std::string_view type,
                              const pb::SavedMethod& method,
                              std::string_view actor = kProcessorActor) {
  return session.Run(payments_sql::kWriteMethodEvent,
                     Params().SetTable("changes", std::array{method.SerializeAsString()},
                                       Column("user_id", [&](const auto&) { return user; }),
                                       Column("actor", [&](const auto&) { return actor; }),

                                       Column("event_type", [&](const auto&) { return type; }),
                                       Column("id", [&](const auto&) { return method.id(); }),
                                       Column("resource", [](const std::string& resource) {
                                         return Bytes{resource};
                                       })));
}

}  // namespace

Violations Normalize(pb::ListSavedMethodsRequest& request) {
  Violations violations;
  NormalizeOptionalId("payer", *request.mutable_payer(), violations);
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
}

absl::StatusOr<pb::SavedMethod> GetSavedMethod(Session& session, const std::string& user,
                                               const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(auto found, session.Query(payments_sql::kGetMethod,
                                                  NamingMethod({user, id}), ReadSavedMethod));
  if (found.empty()) return NotFound("saved method");
  return std::move(found.front());
}

absl::StatusOr<pb::ListSavedMethodsResponse> ListSavedMethods(
    Session& session, const std::string& user, const pb::ListSavedMethodsRequest& request) {
  const std::string& payer = request.payer();
  Params filters;
  filters.Set("user_id", user);
  if (!payer.empty()) filters.Set("payer", payer);
  const std::string sql =
      absl::StrReplaceAll(payments_sql::kListMethods,
                          {{"$match", payer.empty() ? "payer IS NOT NULL" : "payer = @payer"}});
  pb::ListSavedMethodsResponse response;
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request, absl::StrCat("methods\n", user, "\n", payer), filters,
               RowsOf(session, sql, ReadSavedMethod), *response.mutable_saved_methods()));
  return response;
}

absl::StatusOr<KeptMethods> ReadKeptMethods(Session& session, const std::vector<OwnedId>& ids) {
  KeptMethods methods;
  if (ids.empty()) return methods;
  ABSL_RETURN_IF_ERROR(
      session.Run(payments_sql::kReadKeptMethods, Wanted(ids), [&](const Row& row) {
        methods[ids[row.Index(ids.size())]] = {ReadSavedMethod(row), row.String("customer"),
                                               row.String("token")};
      }));
  return methods;
}

absl::Status KeepMethod(Session& session, const std::string& user, KeptMethod method,
                        absl::Time now) {
  pb::SavedMethod& shown = method.shown;
  *shown.mutable_create_time() = *shown.mutable_update_time() =
      ToTimestamp(method.is_deleted() ? now : method.approve_time);
  Params params;
  params.SetTable("kept", std::span(&method, 1),
                  Column("user_id", [&](const auto&) { return user; }),
                  Column("customer", &KeptMethod::customer), Column("token", &KeptMethod::token));
  SetFields("kept", {&shown}, Fields::kAll, params);
  bool is_new = false;
  ABSL_RETURN_IF_ERROR(
      session.Run(payments_sql::kKeepMethod, params, [&](const Row&) { is_new = true; }));
  if (!is_new) return absl::OkStatus();
  // By then the processor lists it, and any other word on the same card has come.
  if (method.is_deleted() || shown.summary().last4().empty()) {
    ABSL_RETURN_IF_ERROR(
        ScheduleJobs(session, kMethodJob,
                     {{user, shown.id(), shown.account(), Priority::kBulk, absl::Minutes(1)}}));
  }
  return method.is_deleted() ? absl::OkStatus()
                             : WriteMethodEvent(session, user, "saved_method.created", shown);
}

absl::Status RefreshMethods(Session& session, const std::string& account,
                            const std::vector<std::string>& tokens) {
  if (tokens.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<WantedJob> jobs,
      session.Query(payments_sql::kMethodsWithTokens,
                    Params()
                        .Set("account", account)
                        .SetTable("wanted", tokens, Column("token", std::identity())),
                    [&](const Row& row) {
                      return WantedJob{row.String("user_id"), row.String("id"), account};
                    }));
  return ScheduleJobs(session, kMethodJob, jobs);
}

absl::Status DescribeMethod(Session& session, const OwnedId& id, const pb::MethodSummary& summary) {
  ABSL_ASSIGN_OR_RETURN(
      const auto changed,
      session.Query(payments_sql::kDescribeMethod,
                    NamingMethod(id).Set("summary", ToJson(summary, /*with_zeros=*/false)),
                    ReadSavedMethod));
  return changed.empty()
             ? absl::OkStatus()
             : WriteMethodEvent(session, id.first, "saved_method.updated", changed.front());
}

absl::StatusOr<std::optional<pb::SavedMethod>> DeleteMethod(Session& session, const OwnedId& id,
                                                            std::string_view actor) {
  const Params user = Params().Set("user_id", id.first);
  ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kHoldFeed, user));
  ABSL_ASSIGN_OR_RETURN(const auto deleted, session.Query(payments_sql::kDeleteMethod,
                                                          NamingMethod(id), ReadSavedMethod));
  if (deleted.empty()) return std::nullopt;
  const std::string left = deleted.front().SerializeAsString();
  for (const auto& [table, number] : kEventTables) {
    ABSL_RETURN_IF_ERROR(
        session.Run(absl::StrReplaceAll(payments_sql::kEraseMethodEvents, {{"$table", table}}),
                    NamingMethod(id).Set("resource", Bytes{left})));
  }
  ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kFenceEndpoints, user));
  ABSL_RETURN_IF_ERROR(
      WriteMethodEvent(session, id.first, "saved_method.deleted", deleted.front(), actor));
  return deleted.front();
}

}  // namespace oncepay
