#include "bench/failover.h"

#include <future>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "accounts/sealing.h"
#include "support/accounts.h"
#include "support/adyen_fake.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

constexpr absl::Duration kSpacing = absl::Milliseconds(20);
constexpr absl::Duration kProcessorTime = absl::Milliseconds(50);
// The default --failover-after, and a second for the sweep.
constexpr absl::Duration kUntilKnown = absl::Seconds(11);

struct Charges {
  static double Quantile(std::vector<double> times, double share) {
    std::ranges::sort(times);
    return times.at(static_cast<size_t>(share * static_cast<double>(times.size())));
  }

  // Milliseconds: of those with a fallback that began after the first seconds; of another
  // account's.
  std::vector<double> with_fallback;
  std::vector<double> elsewhere;
  int sent = 0;
  int succeeded = 0;
};

// Both kinds begin at a fixed pace, however long they take.
Charges Charge(const Api& api, absl::Duration duration, absl::Duration left_out) {
  const auto pay = [&api](const std::string& fields) {
    return std::async(std::launch::async, [&api, fields] {
      const absl::Time start = absl::Now();
      const bool succeeded =
          api.Pay("pm_card_visa", fields).status() == pb::PAYMENT_STATUS_SUCCEEDED;
      return std::pair(succeeded, absl::ToDoubleMilliseconds(absl::Now() - start));
    });
  };
  std::vector<std::future<std::pair<bool, double>>> with_fallback;
  std::vector<std::future<std::pair<bool, double>>> elsewhere;
  const absl::Time start = absl::Now();
  for (absl::Time due = start; due < start + duration; due += kSpacing) {
    absl::SleepFor(due - absl::Now());
    with_fallback.push_back(pay("amount: 1000" + Fallback("nl", "adyen_ok", "shopper")));
    elsewhere.push_back(pay("amount: 1000 account: 'other'"));
  }
  Charges charges;
  for (size_t i = 0; i < with_fallback.size(); ++i) {
    const auto [succeeded, time] = with_fallback[i].get();
    if (kSpacing * charges.sent++ >= left_out) charges.with_fallback.push_back(time);
    charges.succeeded += succeeded ? 1 : 0;
    charges.elsewhere.push_back(elsewhere[i].get().second);
  }
  return charges;
}

void AddIdleAccounts(Rig& rig, const StripeFake& stripe) {
  const SecretsKeys keys({kWithSecretsKey.front().substr(sizeof "--secrets-key")});
  std::string script;
  for (int i = 0; i < 1000; ++i) {
    const std::string name = absl::StrCat("idle-", i);
    absl::StrAppend(
        &script,
        "INSERT INTO accounts (name, processor, live, users, sealed_credentials) VALUES ('", name,
        "', 'stripe', false, '[\"", name, "\"]', '\\x",
        absl::BytesToHexString(
            Must(keys.Seal(name, {stripe.url(), std::string(StripeFake::kApiKey)}))),
        "');");
  }
  rig.sql().Run(script);
}

}  // namespace

void MeasureFailover(Figures& figures) {
  const Postgres postgres;
  const Schema schema(postgres.url());
  StripeFake first;
  StripeFake other;
  AdyenFake adyen;
  TcpProxy link(std::stoi(first.url().substr(first.url().rfind(':') + 1)));
  const Server server(schema.url(),
                      first.Flags() + kWithSecretsKey +
                          Strings{absl::StrCat("--stripe-url=http://127.0.0.1:", link.port())});
  const Api api(server.address());
  AddAccount(schema.url(), "other", other.Flags(StripeFake::kOtherAccountsKey));
  AddAccount(schema.url(), "nl", adyen.Flags());
  AwaitAccount(api, "nl");
  adyen.SendWebhooksTo({server.http_port()}, "/processors/adyen/nl/events", /*senders=*/8);
  first.SetLatency(kProcessorTime);
  other.SetLatency(kProcessorTime);
  adyen.SetLatency(kProcessorTime);

  int succeeded = 0;
  const auto measure = [&](const std::string& name, absl::Duration duration,
                           absl::Duration left_out) {
    const Charges charges = Charge(api, duration, left_out);
    succeeded += charges.succeeded;
    figures.Add("First account " + name + ": charges with a fallback that succeed, %",
                100.0 * charges.succeeded / charges.sent);
    for (const auto& [quantile, share] : {std::pair("p50", 0.5), {"p99", 0.99}}) {
      figures.Add(absl::StrCat("First account ", name, ": such a charge's ", quantile, ", ms"),
                  Charges::Quantile(charges.with_fallback, share));
      figures.Add(absl::StrCat("First account ", name, ": another account's ", quantile, ", ms"),
                  Charges::Quantile(charges.elsewhere, share));
    }
  };
  Sql sql(schema.url());
  const auto recover = [&] {
    Await("the releases", [&] {
      sql.Run(
          "UPDATE jobs SET due_at = now() WHERE kind = 'operation' AND lease IS NULL AND due_at > "
          "now()");
      return sql.Count(kOwed) == 0 && server.Metric("oncepay_processor_down") == 0;
    });
  };
  measure("healthy", absl::Seconds(15), absl::Seconds(1));
  first.SetDown(true);
  measure("down", absl::Minutes(1), kUntilKnown);
  first.SetDown(false);
  recover();
  link.Stall(true);
  measure("hanging", absl::Minutes(1), kUntilKnown);
  link.Stall(false);
  recover();
  adyen.SendWebhooksTo({}, "");

  int captures = adyen.book().Captures();
  for (const auto& [id, intent] : first.book().intents)
    captures += intent["status"] == "succeeded" ? 1 : 0;
  if (captures != succeeded)
    throw std::runtime_error(absl::StrCat(captures, " captures for ", succeeded, " payments"));
}

void MeasureIdleAccounts(Rig& rig, int rounds, Figures& figures) {
  const StripeFake stripe;
  for (int round = 0; round < 2 * rounds; ++round) {
    const bool has_accounts = round % 2 == 1;
    const std::string name = has_accounts ? " with 1,000 idle accounts" : " with one account";
    rig.Empty();
    if (has_accounts) AddIdleAccounts(rig, stripe);
    Server server = rig.StartOncepay(kWithSecretsKey);
    Await("the first syncs",
          [&] { return rig.sql().Count(kRestingSyncs) >= (has_accounts ? 2001 : 1); });
    figures.Add("An idle replica's MB" + name, static_cast<double>(server.PeakMemoryBytes()) / 1e6);
    const pid_t pid = server.program().process().pid();
    figures.Add("Creates/s" + name, rig.Measure(rig.NewLoad(server.address()), pid).per_second);
    rig.Empty();
    Load checkouts = rig.NewLoad(server.address());
    checkouts.checkout = true;
    figures.Add("Checkouts/s" + name, rig.Measure(checkouts, pid).per_second);
    figures.Add("Threads after load" + name, static_cast<double>(server.Threads()));
    server.Terminate();
    rig.sql().Run(
        "DELETE FROM accounts WHERE name LIKE 'idle-%'; DELETE FROM syncs WHERE name LIKE "
        "'idle-%'");
  }
}

}  // namespace oncepay::test
