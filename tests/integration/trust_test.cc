// Whose certificates the server accepts when it calls out.

#include "absl/strings/str_replace.h"
#include "integration/fixture.h"
#include "support/receiver.h"
#include "support/stripe_fake.h"
#include "support/tls_peers.h"

namespace oncepay::test {
namespace {

class Trust : public ServerTest {
 protected:
  Api StartSending(const Strings& flags, const Strings& environment = {},
                   const std::string& program = "oncepayd") {
    Api api(servers_.emplace_back(schema_.url(), flags, kWebhooksToLoopback + environment, program)
                .address());
    EXPECT_TRUE(api.Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
                         "url: '" + receiver_front_.url() + "'", "K")
                    .ok());
    return api;
  }
  bool HasFailedWith(std::string_view words) {
    return sql_.Count(absl::StrCat("webhook_endpoints WHERE last_error LIKE '%", words, "%'")) == 1;
  }

  const Certificate company_ = NewAuthority();
  const Certificate shown_ = Issue(company_, "IP:127.0.0.1");
  Receiver receiver_;
  const TlsFront receiver_front_{shown_, receiver_.url()};
};

TEST_F(Trust, SslCertFileCountsForTheProcessorReceiversAndTheCollector) {
  StripeFake stripe;
  const TlsFront stripe_front(shown_, stripe.url());
  Strings flags = stripe.Flags();
  std::ranges::replace(flags, stripe.url(), stripe_front.url());
  std::atomic<bool> has_spans = false;
  const HttpServer collector([&](const HttpServer::Request&) {
    has_spans = true;
    return HttpServer::Response();
  });
  const TlsFront collector_front(shown_, collector.url());
  const Api api =
      StartSending(flags + Strings{"--trace-ratio=1", "--otlp-endpoint", collector_front.url()},
                   {"SSL_CERT_FILE=" + company_.cert});
  EXPECT_EQ(Summary(api.Pay("pm_card_visa", "amount: 500 currency: 'USD'")), "SUCCEEDED 500");
  EXPECT_THAT(receiver_.AwaitAccepted(2), ElementsAre(1, 2));
  Await("the spans", [&] { return has_spans.load(); });
}

TEST_F(Trust, TheSystemsStoreCounts) {
  // The server alone sees this store, in a mount namespace of its own.
  const std::string with_store = absl::StrCat(
      "exec unshare --map-root-user --mount sh -c 'mount -t tmpfs none /etc/ssl && mkdir "
      "/etc/ssl/certs && cp \"$0\" /etc/ssl/certs/ca-certificates.crt && exec \"$@\"' '",
      company_.cert, "' ");
  if (RunProgram({"sh", "-c", with_store + "true"}).exit_code != 0)
    GTEST_SKIP() << "needs user namespaces";
  const std::string program = WriteFile(
      ScratchPath("oncepayd"), "#!/bin/sh\n" + with_store + "'" + Program("oncepayd") + "' \"$@\"");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  ASSERT_TRUE(StartSending({}, {"SSL_CERT_FILE="}, program).Create("K").ok());
  EXPECT_THAT(receiver_.AwaitAccepted(1), ElementsAre(1));
}

TEST_F(Trust, AReplacedWebhookCaTakesEffectForOpenConnectionsToo) {
  const std::string other = ReadFile(NewAuthority().cert);
  const std::string file = WriteFile(ScratchPath("ca.pem"), other);
  const Api api = StartSending({"--webhook-ca", file}, {"SSL_CERT_FILE=" + company_.cert});
  ASSERT_TRUE(api.Create("K").ok());
  Await("a refusal", [&] { return HasFailedWith("peer certificate"); });

  // As Notepad saves it.
  WriteFile(file, "\xEF\xBB\xBF" + absl::StrReplaceAll(ReadFile(company_.cert), {{"\n", "\r\n"}}));
  receiver_.AwaitAccepted(1);
  Await("the recovery", [&] { return !HasFailedWith("peer certificate"); });

  // Steady deliveries keep the connection open.
  WriteFile(file, other);
  int count = 0;
  Await("the next refusal",
        [&] { return api.Create(Key(++count)).ok() && HasFailedWith("peer certificate"); });
  WriteFile(file, "junk");
  Await("the cause", [&] { return HasFailedWith("CA cert"); });
}

TEST_F(Trust, ACaFileWithNoCertificateStopsTheStart) {
  for (const std::string& file : {WriteFile(ScratchPath("junk"), "junk"),
                                  WriteFile(ScratchPath("empty"), ""), company_.key}) {
    const Ran ran = Oncepayd({"serve", "--webhook-ca", file});
    EXPECT_NE(ran.exit_code, 0);
    EXPECT_THAT(ran.err, AllOf(HasSubstr("--webhook-ca"), HasSubstr("holds no certificate")));
  }
}

}  // namespace
}  // namespace oncepay::test
