// Every mode fails closed.

#include "absl/strings/ascii.h"
#include "integration/fixture.h"
#include "support/certificates.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Auth = ServerTest;

constexpr const char* kMissing = "UNAUTHENTICATED CREDENTIAL_MISSING";
constexpr const char* kInvalid = "UNAUTHENTICATED CREDENTIAL_INVALID";

Api OverTls(const Server& server, const Certificate& authority,
            const std::optional<Certificate>& client = {}) {
  return Api(server.address(),
             grpc::SslCredentials({ReadFile(authority.cert), client ? ReadFile(client->key) : "",
                                   client ? ReadFile(client->cert) : ""}));
}

TEST_F(Auth, AnApiKeyWorksAtOnceAndIsRevokedOnEveryReplica) {
  const std::vector<Api> replicas = {Start({"--auth=api-key"}), Start({"--auth=api-key"})};
  const Ran created = Oncepayd({"keys", "create", "--user", " carol "});
  ASSERT_THAT(created.out, ::testing::MatchesRegex("opk_[0-9a-f]{48}\n"));
  const std::string secret(absl::StripAsciiWhitespace(created.out));
  const auto as = [&](int replica, const std::string& value) {
    return replicas[replica].With("authorization", value);
  };
  EXPECT_EQ(as(0, "Bearer " + secret).Create("K").outcome(), "OK");
  EXPECT_EQ(as(1, "bearer  " + secret).Create("K").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments WHERE user_id = 'carol'"), 1);
  EXPECT_EQ(replicas[0].List().outcome(), kMissing);
  for (const std::string& wrong :
       Strings{secret, "Bearer ", "Bearer x", "Bearer opk_" + std::string(48, '0')})
    EXPECT_EQ(as(0, wrong).List().outcome(), kInvalid);
  EXPECT_EQ(as(0, "Bearer " + secret).With("authorization", "Bearer " + secret).List().outcome(),
            kInvalid);

  const auto watch = as(1, "Bearer " + secret).WatchFrom(1);
  watch->AwaitStart();
  const std::string id = sql_.Value("SELECT id FROM api_keys");
  EXPECT_THAT(Oncepayd({"keys", "list"}).out,
              AllOf(HasSubstr(id + "\tcarol"), Not(HasSubstr(secret))));
  EXPECT_EQ(Oncepayd({"keys", "revoke", "key_none"}).exit_code, 1);
  EXPECT_EQ(Oncepayd({"keys", "revoke", id}).exit_code, 0);
  for (const int replica : {0, 1})
    Await("the revocation",
          [&] { return as(replica, "Bearer " + secret).List().outcome() == kInvalid; });
  EXPECT_EQ(watch->End().outcome(), kInvalid);
}

TEST_F(Auth, AKnownApiKeyCostsNoDatabaseRoundTrip) {
  const Api anonymous = Start({"--auth=api-key"});
  const Api api = anonymous.With("authorization",
                                 "Bearer " + std::string(absl::StripAsciiWhitespace(
                                                 Oncepayd({"keys", "create", "--user=u"}).out)));
  ASSERT_TRUE(api.List().ok());
  const Sql holder = Holding("LOCK api_keys");
  EXPECT_EQ(api.Create("K").outcome(), "OK");
}

TEST_F(Auth, ATrustedHeaderMustNameOneUser) {
  const Api api = Start({"--user-header=L5d-Client-Id"}).Anonymous();
  const auto as = [&](const std::string& user) { return api.With("l5d-client-id", user); };
  EXPECT_EQ(api.As("alice").List().outcome(), kMissing);
  for (const std::string& wrong : Strings{"", " ", "a,b", std::string(256, 'u')})
    EXPECT_EQ(as(wrong).List().outcome(), kInvalid);
  EXPECT_EQ(as("a").With("l5d-client-id", "b").List().outcome(), kInvalid);
  EXPECT_EQ(as(" web ").Create("K").outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments WHERE user_id = 'web'"), 1);
}

TEST_F(Auth, XfccTrustsOnlyTheLastElement) {
  const Api api = Start({"--auth=xfcc"});
  const auto with = [&](const std::string& header) {
    return api.With("x-forwarded-client-cert", header);
  };
  EXPECT_EQ(
      with(
          R"(URI=spiffe://forged,By=spiffe://pay;Subject="CN=a,URI=x;\"b\"";URI=spiffe://shop/web;DNS=a)")
          .Create("K")
          .outcome(),
      "OK");
  EXPECT_EQ(with(R"(uri="spiffe://shop/web")").Create("K").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments WHERE user_id = 'spiffe://shop/web'"), 1);
  EXPECT_EQ(api.List().outcome(), kMissing);
  for (const char* wrong : {"", "URI=", "URI=a,Hash=1", "URI=a;URI=b", "URI=a,",
                            R"(URI=forged;X=",By=p;Subject="";URI=real)"})
    EXPECT_EQ(with(wrong).List().outcome(), kInvalid) << wrong;
  EXPECT_EQ(with("URI=a").With("x-forwarded-client-cert", "URI=b").List().outcome(), kInvalid);
}

TEST_F(Auth, AnAllowListKeepsAGatewaysCallersOutAndItsAbsenceIsWarnedOf) {
  const Api api = Start({"--auth=xfcc", "--allowed-users=spiffe://c/ns/shop/*, spiffe://c/a",
                         "--allowed-users=spiffe://c/b"});
  const auto from = [&](const std::string& uri) {
    return api.With("x-forwarded-client-cert", "URI=spiffe://c/a,URI=" + uri).List().outcome();
  };
  for (const char* listed : {"spiffe://c/ns/shop/sa/web", "spiffe://c/a", "spiffe://c/b"})
    EXPECT_EQ(from(listed), "OK");
  for (const char* other : {"spiffe://c/ns/istio-system/sa/gateway", "spiffe://c/ab"})
    EXPECT_EQ(from(other), kInvalid);
  Start({"--auth=xfcc"});
  EXPECT_THAT(servers_[0].program().output(), Not(HasSubstr("ingress gateway")));
  EXPECT_THAT(servers_[1].program().output(), HasSubstr("ingress gateway"));
}

TEST_F(Auth, MutualTlsNamesTheUserByTheUriSan) {
  const Certificate authority = NewAuthority();
  const Certificate own = Issue(authority, "IP:127.0.0.1");
  const Api plaintext = Start({"--auth=mtls", "--tls-cert", own.cert, "--tls-key", own.key,
                               "--tls-client-ca", authority.cert});
  const auto as = [&](const std::optional<Certificate>& client) {
    return OverTls(servers_[0], authority, client).Create("K").outcome();
  };
  const Certificate web = Issue(authority, "URI:spiffe://shop/web");
  EXPECT_EQ(as(web), "OK");
  EXPECT_EQ(RunProgram({"oncepay", "--address", servers_[0].address(), "--ca", authority.cert,
                        "--client-cert", web.cert, "--client-key", web.key, "payments", "list"})
                .exit_code,
            0);
  EXPECT_EQ(plaintext.Create("K").outcome(), "UNAVAILABLE");
  EXPECT_EQ(as(std::nullopt), "UNAVAILABLE");
  EXPECT_EQ(as(Issue(NewAuthority(), "URI:spiffe://shop/web")), "UNAVAILABLE");
  EXPECT_EQ(as(Issue(authority, "URI:spiffe://shop/web",
                     {"-not_before", "20200101000000Z", "-not_after", "20200102000000Z"})),
            "UNAVAILABLE");
  EXPECT_EQ(as(Issue(authority, "DNS:web")), kInvalid);
  EXPECT_EQ(as(Issue(authority, "URI:spiffe://a/a,URI:spiffe://b/b")), kInvalid);
  EXPECT_EQ(sql_.Value("SELECT string_agg(user_id, ' ') FROM payments"), "spiffe://shop/web");
}

TEST_F(Auth, AnIntermediateClientCaMeansTheSameOnBothPorts) {
  const Certificate root = NewAuthority();
  const auto intermediate = [&](const std::string& name) {
    return NewCertificate({"-subj", "/CN=" + name, "-CA", root.cert, "-CAkey", root.key});
  };
  const Certificate trusted = intermediate("trusted");
  const Certificate own = Issue(root, "IP:127.0.0.1");
  Start({"--auth=mtls", "--tls-cert", own.cert, "--tls-key", own.key, "--tls-client-ca",
         trusted.cert});
  const auto is_let_in = [&](const Certificate& issuer, bool sends_chain) {
    const Certificate client = Issue(issuer, "URI:spiffe://shop/web");
    if (sends_chain) WriteFile(client.cert, ReadFile(client.cert) + ReadFile(issuer.cert));
    const Ran http = RunProgram(
        {"curl", "-f", "--noproxy", "*", "--cacert", root.cert, "--cert", client.cert, "--key",
         client.key, absl::StrCat("https://127.0.0.1:", servers_[0].http_port(), "/v1/payments")});
    return std::pair(OverTls(servers_[0], root, client).List().ok(), http.exit_code == 0);
  };
  for (const bool sends_chain : {false, true}) {
    EXPECT_EQ(is_let_in(trusted, sends_chain), std::pair(true, true));
    EXPECT_EQ(is_let_in(intermediate("sibling"), sends_chain), std::pair(false, false));
    EXPECT_EQ(is_let_in(root, sends_chain), std::pair(false, false));
  }
}

TEST_F(Auth, ANewCertificateIsServedWithoutARestartOnceItsKeyMatches) {
  const Certificate old_authority = NewAuthority();
  const Certificate served = Issue(old_authority, "IP:127.0.0.1");
  Start({"--tls-cert", served.cert, "--tls-key", served.key});
  EXPECT_EQ(OverTls(servers_[0], old_authority).Create("K").outcome(), "OK");
  const Certificate new_authority = NewAuthority();
  const Certificate renewed = Issue(new_authority, "IP:127.0.0.1");
  WriteFile(served.key, ReadFile(renewed.key));
  servers_[0].program().AwaitOutput("the key does not match the certificate");
  EXPECT_EQ(OverTls(servers_[0], old_authority).Create("K").outcome(), "REPLAY");
  EXPECT_THAT(Oncepayd({"serve", "--tls-cert", served.cert, "--tls-key", served.key}).err,
              HasSubstr("the key does not match the certificate"));
  WriteFile(served.cert, ReadFile(renewed.cert));
  Await("the reload",
        [&] { return OverTls(servers_[0], new_authority).Create("K").outcome() == "REPLAY"; });
  EXPECT_EQ(OverTls(servers_[0], old_authority).Create("K").outcome(), "UNAVAILABLE");
}

TEST_F(Auth, TheStripeAdapterRefusesAnUntrustedCertificate) {
  const Certificate untrusted = Issue(NewAuthority(), "IP:127.0.0.1");
  Start({"--tls-cert", untrusted.cert, "--tls-key", untrusted.key});
  const Api api = Start({"--processor=stripe", "--stripe-api-key=sk_secret", "--stripe-url",
                         "https://" + servers_[0].address()});
  ASSERT_TRUE(api.Create("K", "amount: 100 currency: 'JPY' payment_method: 'pm_card_visa'").ok());
  servers_[1].program().AwaitOutput("is not used");
  EXPECT_THAT(servers_[1].program().output(), ::testing::ContainsRegex("is not used.*certificate"));
  EXPECT_EQ(sql_.Count(kOwed + " AND tries = 0"), 1);
  EXPECT_THAT(servers_[1].program().output(), Not(HasSubstr("sk_secret")));
}

}  // namespace
}  // namespace oncepay::test
