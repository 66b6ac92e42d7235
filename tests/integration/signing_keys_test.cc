#include "absl/strings/escaping.h"
#include "base/crypto.h"
#include "integration/fixture.h"
#include "support/receiver.h"

namespace oncepay::test {
namespace {

using Stub = pb::WebhookService::Stub;

const std::string kOld = "--webhook-signing-key=the old key, with a comma and spaces";
const std::string kNew = "--webhook-signing-key=the new key, which is as long as that";

class SigningKeys : public ServerTest {
 protected:
  Api Restart(const Strings& flags) {
    servers_.clear();
    return Start(flags + Strings{"--webhook-allow=127.0.0.1/32"});
  }
  pb::CreateWebhookEndpointResponse Subscribe(const Api& api, const std::string& key = "K") const {
    return *api.Call(&Stub::CreateWebhookEndpoint, "url: '" + receiver_.url() + "'", key);
  }
  // Whether the `number`th delivery, once it has come, is signed with that secret.
  bool IsSigned(size_t number, const std::string& secret) const {
    receiver_.AwaitAccepted(number);
    const HttpServer::Request request = receiver_.deliveries().at(number - 1).request;
    std::string bytes;
    EXPECT_TRUE(absl::Base64Unescape(secret.substr(sizeof "whsec"), &bytes));
    const std::string text =
        absl::StrCat(request.headers.at("webhook-id"), ".", request.headers.at("webhook-timestamp"),
                     ".", request.body);
    return absl::StrContains(request.headers.at("webhook-signature"),
                             absl::Base64Escape(HmacSha256(bytes, text)));
  }
  // So that a restart repeats no delivery.
  void CreateAndAwait(const Api& api, int number) {
    ASSERT_TRUE(api.Create(Key(number)).ok());
    Await("the delivery", [&] {
      return sql_.Count(absl::StrCat("webhook_endpoints WHERE delivered_sequence = ", number)) == 1;
    });
  }

  Receiver receiver_;
};

TEST_F(SigningKeys, AReplicaWithOnlyAnotherKeyIsRefusedUntilThatIsAdopted) {
  Restart({kOld});
  const std::string remembered = sql_.Value("SELECT fingerprint FROM signing_key");
  const Ran refused = Oncepayd({"serve", "--listen=127.0.0.1:0", kNew});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr(remembered), HasSubstr("webhooks adopt-key"),
                                 Not(HasSubstr("as long as"))));
  EXPECT_EQ(sql_.Value("SELECT fingerprint FROM signing_key"), remembered);
  ASSERT_EQ(Oncepayd({"webhooks", "adopt-key", kNew}).exit_code, 0);
  Restart({kNew});
  EXPECT_EQ(Oncepayd({"serve", "--listen=127.0.0.1:0", kOld}).exit_code, 1);
}

TEST_F(SigningKeys, AnEndpointKeepsItsSecretUnderANewKeyUntilItIsRotated) {
  const auto created = Subscribe(Restart({kOld}));
  const std::string config =
      WriteFile(ScratchPath("config"), absl::StrCat(kNew.substr(2), "\n", kOld.substr(2)));
  Api api = Restart({"--config", config});
  CreateAndAwait(api, 1);
  EXPECT_TRUE(IsSigned(1, created.secret()));
  EXPECT_EQ(Subscribe(api).secret(), created.secret());

  const auto rotated =
      *api.Call(&Stub::RotateWebhookSecret, "id: '" + created.endpoint().id() + "'", "K");
  EXPECT_NE(rotated.endpoint().signing_key_id(), created.endpoint().signing_key_id());
  CreateAndAwait(api, 2);
  EXPECT_TRUE(IsSigned(2, created.secret()) && IsSigned(2, rotated.secret()));

  EXPECT_THAT(Oncepayd({"webhooks", "adopt-key", kNew}).err, HasSubstr("from another: 0"));
  api = Restart({kNew});
  CreateAndAwait(api, 3);
  EXPECT_TRUE(IsSigned(3, rotated.secret()));
  EXPECT_EQ(api.Call(&Stub::CreateWebhookEndpoint, "url: '" + receiver_.url() + "'", "K").outcome(),
            "FAILED_PRECONDITION WEBHOOKS_NOT_CONFIGURED");
}

TEST_F(SigningKeys, AnEndpointWhoseKeyIsLostWaitsRatherThanGetABadSignature) {
  const auto created = Subscribe(Restart({kOld}));
  EXPECT_THAT(Oncepayd({"webhooks", "adopt-key", kNew}).err, HasSubstr("from another: 1"));
  const Api api = Restart({kNew});
  servers_[0].program().AwaitOutput("lacks the signing key");
  ASSERT_TRUE(api.Create("K").ok());
  const Receiver witness;
  const Api bob = api.As("bob");
  ASSERT_TRUE(bob.Call(&Stub::CreateWebhookEndpoint, "url: '" + witness.url() + "'", "K").ok());
  ASSERT_TRUE(bob.Create("K").ok());
  witness.AwaitAccepted(1);
  EXPECT_THAT(receiver_.deliveries(), IsEmpty());

  EXPECT_TRUE(
      IsSigned(1, api.Call(&Stub::RotateWebhookSecret, "id: '" + created.endpoint().id() + "'", "K")
                      ->secret()));
}

TEST_F(SigningKeys, AWrongKeyAtTheFirstStartAfterAnUpgradeCanBeTakenBack) {
  const auto created = Subscribe(Restart({kOld}));
  servers_.clear();
  sql_.Run("DELETE FROM signing_key; UPDATE webhook_endpoints SET signing_key_id = ''");
  Restart({kNew});
  EXPECT_THAT(Oncepayd({"webhooks", "adopt-key", kOld}).err, HasSubstr("from another: 1"));
  EXPECT_THAT(Oncepayd({"webhooks", "adopt-key", "--inherited", kOld}).err,
              HasSubstr("from another: 0"));
  CreateAndAwait(Restart({kOld}), 1);
  EXPECT_TRUE(IsSigned(1, created.secret()));
}

TEST_F(SigningKeys, RevokingAKeyListsTheEndpointsThatItMade) {
  const Api api = Restart({kOld, "--auth=api-key"}).Anonymous();
  const auto new_key = [&] {
    return std::string(
        absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=alice"}).out));
  };
  const std::string revoked = new_key();
  const auto made = Subscribe(api.With("authorization", "Bearer " + revoked)).endpoint();
  const auto other =
      Subscribe(api.With("authorization", "Bearer " + new_key()), "other").endpoint();
  EXPECT_THAT(made.actor(), StartsWith("key_"));
  EXPECT_THAT(Oncepayd({"keys", "revoke", revoked}).out,
              AllOf(HasSubstr(made.id()), HasSubstr(made.actor()), Not(HasSubstr(other.id()))));
}

}  // namespace
}  // namespace oncepay::test
