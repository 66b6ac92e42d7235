#include "bench/charges.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "support/accounts.h"
#include "support/receiver.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

constexpr const char* kPage =
    "amount: 1000 currency: 'EUR' hosted_page: true return_url: 'https://shop.example' ";

// Calls `measure(program, prefix)`, with a prefix for the names of its figures.
void ForEachProgram(const std::string& release,
                    const std::function<void(const std::string&, const std::string&)>& measure) {
  measure("oncepayd", "");
  if (!release.empty()) measure(release, std::string(kOfRelease));
}

double Milliseconds(const std::function<void()>& work) {
  const absl::Time start = absl::Now();
  work();
  return absl::ToDoubleMilliseconds(absl::Now() - start);
}

// With a pause between, so that none waits for the last one's events to be numbered.
double MedianOfSpaced(const std::function<void()>& work) {
  std::vector<double> times;
  for (int i = 0; i < 15; ++i, absl::SleepFor(absl::Milliseconds(150)))
    times.push_back(Milliseconds(work));
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Pay(const Api& api, const char* method) {
  if (api.Pay(method, "amount: 1000 return_url: 'https://shop.example'").status() !=
      pb::PAYMENT_STATUS_SUCCEEDED)
    throw std::runtime_error("a charge failed");
}

}  // namespace

void MeasureCommitsOfCharges(const std::string& release, Figures& figures) {
  Postgres primary;
  TcpProxy link(primary.port());
  const auto standby = primary.AddSynchronousStandby(FreePort(), link.port());
  ForEachProgram(release, [&](const std::string& program, const std::string& prefix) {
    link.Delay(absl::ZeroDuration());
    const Schema schema(primary.url());
    StripeFake stripe;
    const Server at_stripe(schema.url(), stripe.Flags(), {}, program);
    const Server at_sandbox(schema.url(), {}, {}, program);
    const std::array apis = {Api(at_stripe.address()), Api(at_sandbox.address())};
    link.Delay(absl::Milliseconds(40));
    const double commit = MedianOfSpaced([&] { *apis[0].Create(RandomHex(8)); });
    figures.Add(prefix + "A commit at 40 ms, ms", commit);
    figures.Add(prefix + "A charge at Stripe, in commits",
                MedianOfSpaced([&] { Pay(apis[0], "pm_card_visa"); }) / commit);
    figures.Add(prefix + "A charge at the sandbox, in commits",
                MedianOfSpaced([&] { Pay(apis[1], "pm_sandbox_ok"); }) / commit);
    if (!prefix.empty()) return;
    for (const bool saves : {false, true}) {
      figures.Add(saves ? "A page at Stripe that saves a new payer's card, in commits"
                        : "A page at Stripe, in commits",
                  MedianOfSpaced([&] {
                    const std::string payer =
                        saves ? "save_payment_method: true payer: '" + RandomHex(8) + "'" : "";
                    if (!apis[0].Pay("", kPage + payer).has_next_action())
                      throw std::runtime_error("a page was not made");
                  }) / commit);
    }
  });
}

void MeasureIdleness(const std::string& release, Figures& figures) {
  constexpr double kSeconds = 20;
  const Postgres postgres(Strings{"shared_preload_libraries=pg_stat_statements"});
  Sql sql(postgres.url());
  sql.Run("CREATE EXTENSION pg_stat_statements");
  ForEachProgram(release, [&](const std::string& program, const std::string& prefix) {
    const Schema schema(postgres.url());
    StripeFake stripe;
    Server server(schema.url(), stripe.Flags(), {}, program);
    for (int i = 0; i < 10; ++i) Pay(Api(server.address()), "pm_card_visa");
    absl::SleepFor(absl::Seconds(6));
    sql.Run("SELECT pg_stat_statements_reset()");
    absl::SleepFor(absl::Seconds(kSeconds));
    // The reset counts itself.
    figures.Add(prefix + "An idle replica's statements/s",
                std::stod(sql.Value("SELECT sum(calls) - 1 FROM pg_stat_statements")) / kSeconds);
    figures.Add(prefix + "An idle replica's threads", static_cast<double>(server.Threads()));
  });
}

void MeasureOpenPages(Rig& rig, int rounds, Figures& figures) {
  constexpr int kPages = 100'000;
  rig.Empty();
  StripeFake stripe;
  AddAccount(rig.url(), "pages", stripe.Flags() + Strings{"--priority=9"});
  Server server = rig.StartOncepay(kWithSecretsKey);
  const auto measure = [&](const std::string& name) {
    rig.sql().Run("VACUUM ANALYZE");
    for (int round = 0; round < rounds; ++round) {
      Load load = rig.NewLoad(server.address());
      load.checkout = true;
      figures.Add(name, rig.Measure(load, server.program().process().pid()).per_second);
    }
  };
  // So that both have tables of the same size.
  rig.Fill(server, kPages);
  measure("Checkouts/s with no open page");
  rig.Empty();

  Load pages = rig.NewLoad(server.address());
  pages.request = Given<pb::CreatePaymentRequest>(
                      absl::StrCat(kPage, "account: 'pages' action_timeout {seconds: 82800}"))
                      .message;
  std::tie(pages.batch, pages.in_flight, pages.payments, pages.duration) =
      std::tuple(500, 4, kPages, absl::Hours(1));
  Generate(pages);
  for (int open = 0; open < kPages;) {
    Await("more pages", [&, before = open] {
      absl::SleepFor(absl::Seconds(1));
      return (open = rig.sql().Count("payments WHERE status = 'REQUIRES_ACTION'")) > before;
    });
  }
  const auto [start, reads] = std::pair(absl::Now(), stripe.traffic().reads);
  measure("Checkouts/s beside 100,000 open pages");
  figures.Add("Reads of the processor meanwhile, a minute",
              (stripe.traffic().reads - reads) / absl::ToDoubleMinutes(absl::Now() - start));
  figures.Add("Polls that are planned before those pages' time-outs",
              rig.sql().Count("jobs WHERE kind = 'poll' AND due_at < now() + '22 h'"));
  rig.sql().Run("DELETE FROM accounts WHERE name = 'pages'");
}

void MeasureTurns(Rig& rig, Figures& figures) {
  rig.Empty();
  StripeFake stripe;
  const Server server(rig.url(), stripe.Flags() + Strings{"--processor-rate=1000"},
                      kWebhooksToLoopback);
  const Api api(server.address());
  constexpr const char* kPresent = "amount: 100 return_url: 'https://shop.example'";
  Strings ids;
  for (int i = 0; i < 1000; ++i)
    ids.push_back(api.Pay("pm_card_authenticationRequired", kPresent).id());
  const pb::Payment own = api.As("bob").Pay("pm_card_authenticationRequired", kPresent);
  stripe.SetLatency(absl::Milliseconds(300));
  {
    std::vector<std::future<bool>> waits;
    waits.reserve(ids.size());
    for (const std::string& id : ids)
      waits.push_back(
          std::async([&] { return api.Within(absl::Seconds(8)).WaitPastAction(id).ok(); }));
    absl::SleepFor(absl::Seconds(3));
    stripe.Edit([&](StripeBook& book) { book.Authenticate(own.processor_reference(), true); });
    figures.Add("A payer's wait beside another user's 1,000, ms",
                Milliseconds([&] { *api.As("bob").WaitPastAction(own.id()); }));
  }

  Receiver prompt;
  TcpProxy slow(prompt.port());
  slow.Delay(absl::Seconds(10));
  const auto subscribe = [&](const std::string& user, int port) {
    *api.As(user).Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
                       absl::StrCat("url: 'http://127.0.0.1:", port, "'"), "K");
  };
  subscribe("prompt", prompt.port());
  for (int i = 0; i < 600; ++i) subscribe(absl::StrCat("slow-", i), slow.port());
  for (int i = 0; i < 600; ++i) *api.As(absl::StrCat("slow-", i)).Create("K");
  figures.Add("A delivery beside 600 receivers that take 10 s, ms", Milliseconds([&] {
                *api.As("prompt").Create("K");
                prompt.AwaitAccepted(1);
              }));
}

}  // namespace oncepay::test
