#pragma once

#include "absl/strings/ascii.h"
#include "integration/fixture.h"
#include "payments/v1/audit_service.grpc.pb.h"
#include "payments/v1/operator_service.grpc.pb.h"

namespace oncepay::test {

// One replica with API keys: one of alice's, one of bob's, and an operator's.
class StaffTest : public ServerTest {
 protected:
  using OperatorStub = pb::OperatorService::Stub;

  Api WithKey(const Strings& flags) const {
    const Ran ran = Oncepayd(Strings{"keys", "create"} + flags);
    return Api(server_.address())
        .Anonymous()
        .With("authorization", absl::StrCat("Bearer ", absl::StripAsciiWhitespace(ran.out)));
  }
  static std::string ActorOf(const Api& api) {
    return api.Call(&pb::AccountService::Stub::GetCaller, "")->actor();
  }
  static Got<pb::ListAuditEntriesResponse> Entries(const Api& api,
                                                   const std::string& filters = "") {
    return api.Call(&pb::AuditService::Stub::ListAuditEntries, filters);
  }
  // Oldest first, with spaces between.
  static std::string Actions(const Api& api, const std::string& filters = "") {
    std::string actions;
    const auto listed = Entries(api, filters);
    for (const pb::AuditEntry& entry : listed->entries())
      actions = absl::StrCat(entry.action(), actions.empty() ? "" : " ", actions);
    return actions;
  }

  Server& server_ =
      servers_.emplace_back(schema_.url(), Strings{"--auth=api-key"}, kWebhooksToLoopback);
  const Api alice_ = WithKey({"--user=alice", "--label=Help desk"});
  const Api bob_ = WithKey({"--user=bob"});
  const Api operator_ = WithKey({"--user=ops", "--scope=operate"});
};

}  // namespace oncepay::test
