#include "bench/layouts.h"

#include <deque>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "support/floods.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

double ErrorsOf(const LoadResult& result) {
  double errors = 0;
  for (const auto& [outcome, count] : result.errors) errors += count;
  return errors;
}

void Import(Rig& rig, const Server& server) {
  Load load = rig.NewLoad(server.address());
  load.users.resize(1);
  load.request.set_payment_method("pm_card_visa");
  load.batch = 500;
  load.in_flight = 1;
  load.payments = 5000;
  load.duration = absl::Minutes(1);
  if (Generate(load).created != load.payments) throw std::runtime_error("the import failed");
}

double CheckoutMilliseconds(const Api& api) {
  std::vector<absl::Duration> times;
  for (int i = 0; i < 5; ++i) {
    const absl::Time start = absl::Now();
    if (api.Pay("pm_card_visa").status() != pb::PAYMENT_STATUS_SUCCEEDED)
      throw std::runtime_error("a checkout failed");
    times.push_back(absl::Now() - start);
  }
  std::ranges::sort(times);
  return absl::ToDoubleMilliseconds(times[times.size() / 2]);
}

// Copies of one real bank debit, with their polls as it has planned its own; and then all due at
// once.
void MeasureBesideWaiting(Rig& rig, const Server& server, StripeFake& stripe, Figures& figures) {
  const Api api = rig.AsUser(server);
  api.Create("debit", "amount: 100 payment_method: 'pm_bank_debit'");
  Await("the debit", [&] { return rig.sql().Count(kPolls) == 1; });
  rig.sql().Run(R"(
    INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id, currency,
                          description, payment_method, customer, processor, processor_reference)
    SELECT created_at, updated_at, 1, status, false, user_id, id || n, currency, '', payment_method, '',
           processor, processor_reference
    FROM payments, generate_series(2, 100000) n WHERE status = 'PROCESSING';
    INSERT INTO jobs (created_at, due_at, priority, user_id, kind, subject, account, action)
    SELECT created_at, due_at, priority, user_id, kind, subject || n, account, action
    FROM jobs, generate_series(2, 100000) n WHERE kind <> 'sync';
    ANALYZE)");
  figures.Add("Checkout beside 100,000 waiting payments, ms", CheckoutMilliseconds(api));
  figures.Add("Reads of those meanwhile", static_cast<double>(stripe.requests("get").size()));
  rig.sql().Run("UPDATE jobs SET due_at = now() WHERE kind = 'poll'");
  figures.Add("Checkout while all of those are due, ms", CheckoutMilliseconds(api));
  Await("the polls to go", [&] { return rig.sql().TryRun("DELETE FROM jobs").ok(); });
}

// Creates and reads, one call at a time, for as long as `goes_on` says.
void Beside(const std::string& name, const Api& api, const std::function<bool()>& goes_on,
            Figures& figures) {
  std::vector<double> times;
  double errors = 0;
  const auto time = [&](const auto& call) {
    const absl::Time start = absl::Now();
    auto got = call();
    times.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
    errors += got.ok() ? 0 : 1;
    return got;
  };
  for (; goes_on(); absl::SleepFor(absl::Milliseconds(5))) {
    const auto created = time([&] { return api.Create(RandomHex(8)); });
    if (created.ok()) time([&] { return api.Get(created->payment().id()); });
  }
  std::ranges::sort(times);
  figures.Add("p99 beside " + name + ", ms", times.at(times.size() * 99 / 100));
  figures.Add("Errors beside " + name, errors);
}

}  // namespace

void MeasureStandby(int rounds, absl::Duration duration, Figures& figures) {
  constexpr int kInFlight = 192;
  Postgres primary({"shared_buffers=2GB", "max_wal_size=8GB"});
  TcpProxy link(primary.port());
  const auto standby = primary.AddSynchronousStandby(FreePort(), link.port());
  Rig rig(primary, "standby", duration);
  for (int round = 0; round < rounds; ++round) {
    for (const int milliseconds : {20, 80}) {
      link.Delay(absl::Milliseconds(milliseconds));
      const std::string at = absl::StrCat(" at ", milliseconds, " ms");
      std::deque<Server> servers;
      for (const size_t count : {1, 3}) {
        while (servers.size() < count) servers.emplace_back(rig.url(), Strings{"--auth=api-key"});
        Strings addresses;
        for (size_t i = 0; i < 3; ++i) addresses.push_back(servers[i % count].address());
        Load load = rig.NewLoad("");
        load.in_flight = kInFlight;
        const LoadResult result = Generate(load, addresses);
        figures.Add(absl::StrCat("Creates/s on ", count, at), result.per_second);
        figures.Add(absl::StrCat("Errors on ", count, at), ErrorsOf(result));
      }
      Load lone = rig.NewLoad(servers[0].address());
      lone.in_flight = 1;
      lone.users.resize(1);
      figures.Add("Limit/s" + at, kInFlight * 1000 / Generate(lone).p50_ms);
    }
  }
}

void MeasureProcessor(Rig& rig, Figures& figures) {
  for (const bool is_limited : {false, true}) {
    rig.Empty();
    StripeFake stripe;
    stripe.SetLatency(absl::Milliseconds(300));
    const Strings flags = stripe.Flags() + Strings{"--processor-rate=100"};
    const Server server = rig.StartOncepay(flags);
    if (!is_limited) {
      figures.Add("Checkout alone, ms", CheckoutMilliseconds(rig.AsUser(server)));
      MeasureBesideWaiting(rig, server, stripe, figures);
      Import(rig, server);
      figures.Add("Checkout behind another's import, ms",
                  CheckoutMilliseconds(rig.AsUser(server, 1)));
      figures.Add("Checkout behind its own import, ms", CheckoutMilliseconds(rig.AsUser(server)));
      continue;
    }
    constexpr double kAllowed = 25;
    constexpr double kSeconds = 30;
    const Server second = rig.StartOncepay(flags);
    stripe.SetRateLimit(kAllowed);
    const absl::Time start = absl::Now();
    Import(rig, server);
    absl::SleepFor(start + absl::Seconds(kSeconds) - absl::Now());
    const auto [accepted, refused, reads] = stripe.traffic();
    // The bucket starts with a second's worth.
    figures.Add("Share of the processor's allowance used", accepted / (kAllowed * (kSeconds + 1)));
    figures.Add("Share of requests refused", static_cast<double>(refused) / (accepted + refused));
  }
}

void MeasureNeighbours(Rig& rig, absl::Duration duration, Figures& figures) {
  rig.Empty();
  Server server = rig.StartOncepay();
  const Api noisy = rig.AsUser(server, 0);
  const Api polite = rig.AsUser(server, 1);
  const auto beside = [&](const std::string& name, int callers,
                          const std::function<void()>& disturb) {
    std::vector<std::jthread> threads;
    for (int i = 0; i < callers; ++i) {
      threads.emplace_back([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) disturb();
      });
    }
    const absl::Time end = absl::Now() + 2 * duration;
    Beside(name, polite, [&] { return absl::Now() < end; }, figures);
    for (std::jthread& thread : threads) thread.request_stop();
  };

  {
    Load load = rig.NewLoad(server.address());
    load.users.resize(1);
    load.payments = load.cycle = 100;
    Generate(load);
    noisy.Events();
    Sql holder(rig.url());
    holder.Run(
        "BEGIN; SELECT 1 FROM feed_heads WHERE user_id = 'user-0' FOR UPDATE;"
        "SELECT 1 FROM idempotency_keys WHERE user_id = 'user-0' FOR UPDATE");
    load.payments = INT64_MAX;
    load.rate = 100;
    load.in_flight = 1000;
    load.duration = 2 * duration;
    auto retries = std::async([&] { return Generate(load); });
    beside("a locked user", 0, {});
    holder.Run("COMMIT");
    retries.get();
  }
  {
    std::vector<std::unique_ptr<Watch>> watches;
    const std::array watchers = {rig.AsUser(server, 2), rig.AsUser(server, 3)};
    for (int i = 0; i < 2000; ++i)
      watches.emplace_back(watchers.at(i % 2).WatchFrom(0))->AwaitStart();
    beside("2,000 watches", 0, {});
  }
  const auto beside_flood = [&](const std::string& name, const auto& make_flood) {
    auto flood = std::async(make_flood);
    absl::Time end = absl::InfiniteFuture();
    Beside(
        name, polite,
        [&] {
          if (flood.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
            end = std::min(end, absl::Now() + duration);
          return absl::Now() < end;
        },
        figures);
    flood.get();
  };
  beside_flood("10,000 idle connections",
               [&] { return std::make_unique<IdleConnections>(server.port(), 10'000); });
  beside_flood("10,000 stalled calls", [&] {
    return std::make_unique<StalledCalls>(server.address(),
                                          "/payments.v1.PaymentService/CreatePayment", 10'000);
  });
  figures.Add("Peak server memory beside those, MB",
              static_cast<double>(server.PeakMemoryBytes()) / 1e6);

  // The payments themselves are enough for a count.
  rig.sql().Run(absl::StrCat(
      "INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id, "
      "currency, description, payment_method, customer, processor) SELECT now(), now(), 1, "
      "'PENDING', "
      "false, 'user-0', 'pay_' || n, 'USD', '', '', '', '' FROM generate_series(1, 2000000) n"));
  rig.sql().Run("VACUUM ANALYZE payments");
  beside("eight counts of 2 million", 8, [&] { noisy.List("include_total_size: true"); });
}

}  // namespace oncepay::test
