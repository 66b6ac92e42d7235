#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "google/api/annotations.pb.h"
#include "google/protobuf/descriptor.pb.h"
#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
constexpr const char* kDenied = "PERMISSION_DENIED SCOPE_MISSING";

class Scopes : public ServerTest {
 protected:
  std::string NewKey(const Strings& flags) const {
    return std::string(absl::StripAsciiWhitespace(
        Oncepayd(Strings{"keys", "create", "--user=alice"} + flags).out));
  }
  Api With(const std::string& secret) const {
    return api_.With("authorization", "Bearer " + secret);
  }
  Json Listed() const { return Json::parse(Oncepayd({"keys", "list", "--json"}).out); }

  const Api api_ = Start({"--auth=api-key"}).Anonymous();
};

// By the table in docs/security.md; a method with no side effects needs `read`. Empty if neither.
std::string DocumentedScope(const google::protobuf::MethodDescriptor& method) {
  if (method.service()->name() == "OperatorService") return "operate";
  if (method.options().idempotency_level() == google::protobuf::MethodOptions::NO_SIDE_EFFECTS)
    return "read";
  const Strings lines = absl::StrSplit(ReadFile(ONCEPAY_SOURCE_DIR "/docs/security.md"), '\n');
  for (const std::string& line : lines) {
    if (line.starts_with("| `") && absl::StrContains(line, absl::StrCat("`", method.name(), "`")))
      return line.substr(3, line.find('`', 3) - 3);
  }
  return "";
}

TEST_F(Scopes, EveryMethodNeedsItsDocumentedScopeOnBothTransports) {
  std::map<std::string, std::string> secrets;
  for (const char* scope : {"read", "charge", "refund", "erase", "manage", "operate"})
    secrets[scope] = NewKey({"--scope", scope});
  google::protobuf::FileDescriptorSet files;
  ASSERT_TRUE(files.ParseFromString(ReadFile(ONCEPAY_BINARY_DIR "/descriptors.binpb")));
  google::protobuf::DescriptorPool pool;
  std::vector<const google::protobuf::MethodDescriptor*> methods;
  for (const auto& proto : files.file()) {
    const google::protobuf::FileDescriptor* file = pool.BuildFile(proto);
    for (int i = 0; i < file->service_count(); ++i) {
      for (int j = 0; j < file->service(i)->method_count(); ++j)
        methods.push_back(file->service(i)->method(j));
    }
  }
  ASSERT_GE(methods.size(), 46);
  for (const auto* method : methods) {
    const std::string needed = DocumentedScope(*method);
    ASSERT_TRUE(secrets.contains(needed)) << method->name() << " has no scope in docs/security.md";
    const google::api::HttpRule& rule = method->options().GetExtension(google::api::http);
    // A stream that was let in would not end, so it is given a cursor that it refuses.
    const bool streams = method->server_streaming();
    const std::string line = rule.has_get()
                                 ? "GET " + rule.get() + (streams ? "?after_sequence=-1" : "")
                             : rule.has_post() ? "POST " + rule.post()
                                               : "DELETE " + rule.delete_();
    for (const auto& [scope, secret] : secrets) {
      const bool is_denied =
          needed != "read" && needed != scope && (needed != "erase" || scope != "manage");
      const Ran ran = RunProgram({"grpcurl", "-plaintext", "-H", "authorization: Bearer " + secret,
                                  "-d", streams ? R"({"after_sequence": -1})" : "{}",
                                  servers_[0].address(), std::string(method->full_name())});
      EXPECT_EQ(absl::StrContains(ran.err, "PermissionDenied"), is_denied)
          << method->name() << " " << scope;
      const std::string outcome =
          RestConnection(servers_[0].http_port())
              .Send(RenderRequest(line, {{"Authorization", "Bearer " + secret}}))
              .Receive()
              .outcome();
      EXPECT_EQ(outcome == "403 SCOPE_MISSING", is_denied)
          << line << " " << scope << " " << outcome;
    }
  }
}

TEST_F(Scopes, ARefusalComesBeforeAnyReplayAndARefundNamesItsKey) {
  const Api all = With(NewKey({}));
  const Api support =
      With(NewKey({"--scope", " Refund ", "--scope=manage,READ", "--label", "Help\tdesk"}));
  const pb::Payment payment = all.Pay("pm_sandbox_ok");
  ASSERT_TRUE(all.Create("K").ok());
  const auto refused = support.Create("K");
  EXPECT_EQ(refused.outcome(), kDenied);
  EXPECT_EQ(refused.ErrorMetadata("scope"), "charge");
  // Large enough to be let in before it is parsed.
  EXPECT_EQ(support.OverHttp(servers_[0].http_port())
                .Create("K", "description: '" + std::string(40'000, 'x') + "'")
                .outcome(),
            kDenied);

  const pb::Refund refund = support.Refund("K", payment.id())->refund();
  const Json keys = Listed();
  EXPECT_EQ(keys[0]["scopes"], Json({"read", "charge", "refund", "erase", "manage"}));
  EXPECT_EQ(keys[1]["scopes"], Json({"refund", "manage", "read"}));
  EXPECT_EQ(keys[1]["label"], "Help\tdesk");
  EXPECT_THAT(Oncepayd({"keys", "list"}).out, HasSubstr("\tHelp\\tdesk\trefund,manage,read\t"));
  EXPECT_EQ(keys[1]["id"], refund.actor());
  EXPECT_EQ(all.Refund("K", payment.id())->refund().actor(), refund.actor());
  EXPECT_EQ(all.AwaitRefund(refund.id()).actor(), refund.actor());
}

TEST_F(Scopes, ABlankOrUnknownScopeMakesNoKeyAndAScopedKeyIsRevokedByItsSecret) {
  for (const char* scope : {"", " ", "admin", "read,"}) {
    const Ran ran = Oncepayd({"keys", "create", "--user=alice", "--scope", scope});
    EXPECT_EQ(ran.exit_code, 2) << scope;
    EXPECT_THAT(ran.err, HasSubstr("--scope"));
  }
  EXPECT_EQ(sql_.Count("api_keys"), 0);
  const std::string secret = NewKey({"--scope=read"});
  ASSERT_TRUE(With(secret).List().ok());
  EXPECT_EQ(RunProgram({"oncepay", "--address", servers_[0].address(), "--api-key", secret,
                        "orders", "create", "--item=tea"})
                .exit_code,
            3);
  EXPECT_EQ(Oncepayd({"keys", "revoke", secret}).exit_code, 0);
  Await("the revocation", [&] { return !With(secret).List().ok(); });
}

TEST_F(Scopes, TheLastUseIsNotedOnceAMinuteAndNoCallWaitsForIt) {
  const Api api = With(NewKey({}));
  EXPECT_TRUE(Listed()[0]["last_used"].is_null());
  {
    const Sql holder = Holding("LOCK api_keys IN SHARE MODE");
    EXPECT_TRUE(api.List().ok());
  }
  Await("the note", [&] { return api.List().ok() && !Listed()[0]["last_used"].is_null(); });
  const std::string first = sql_.Value("SELECT last_used_at FROM api_keys");
  // Another key's note shows that the thread has been through a round since these calls.
  const Api witness = With(NewKey({}));
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(api.List().ok());
  Await("a later note", [&] { return witness.List().ok() && !Listed()[1]["last_used"].is_null(); });
  EXPECT_EQ(sql_.Value("SELECT min(last_used_at) FROM api_keys"), first);
  sql_.Run("UPDATE api_keys SET last_used_at = last_used_at - interval '61 s'");
  Await("a new note", [&] {
    return api.List().ok() && sql_.Count("api_keys WHERE last_used_at > '" + first + "'") == 1;
  });
}

}  // namespace
}  // namespace oncepay::test
