#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "bench/back_office.h"
#include "bench/charges.h"
#include "bench/failover.h"
#include "bench/http.h"
#include "bench/layouts.h"
#include "support/floods.h"

namespace oncepay::test {
namespace {

pid_t PidOf(Server& server) { return server.program().process().pid(); }

// With no `connections`, the ceiling.
Rig::Result MeasureReference(Rig& rig, int connections, int in_flight = 256,
                             bool checkout = false) {
  rig.Empty();
  Load load = rig.NewLoad(absl::StrCat("127.0.0.1:", FreePort()));
  load.in_flight = in_flight;
  load.checkout = checkout;
  Background server(Strings{"oncepay_reference", load.address} +
                    (connections > 0 ? Strings{rig.url(), absl::StrCat(connections)} : Strings{}));
  server.AwaitOutput("serving");
  return rig.Measure(load, server.process().pid(), /*writes=*/connections > 0);
}

void AddRate(Figures& figures, const std::string& name, const Rig::Result& result) {
  figures.Add(name + "/s", result.per_second);
  figures.Add(name + ": server CPU each, µs", result.server_microseconds);
  if (!name.starts_with("Ceiling"))
    figures.Add(name + ": database CPU each, µs", result.database_microseconds);
}

int BestTextbookPool(Rig& rig) {
  std::pair<double, int> best;
  for (const int connections : {2, 4, 8, 16, 32}) {
    const double rate = MeasureReference(rig, connections).per_second;
    std::cerr << "  Textbook with " << connections << " connections: " << rate << '\n';
    best = std::max(best, {rate, connections});
  }
  return best.second;
}

void MeasureCreates(Rig& rig, int textbook_pool, Figures& figures) {
  Server server = rig.StartOncepay();
  const auto measure = [&](const std::function<void(Load&)>& change) {
    rig.Empty();
    Load load = rig.NewLoad(server.address());
    change(load);
    return rig.Measure(load, PidOf(server));
  };
  AddRate(figures, "Ceiling calls", MeasureReference(rig, 0));
  Load repeated;
  const Rig::Result creates = measure([&](Load& load) { repeated = load; });
  AddRate(figures, "Creates", creates);
  figures.Add("WAL bytes a payment", creates.wal_bytes);
  repeated.cycle = creates.created;
  const Rig::Result replays = rig.Measure(repeated, PidOf(server), /*writes=*/false);
  AddRate(figures, "Replays", replays);
  figures.Add("One user's creates/s", measure([](Load& load) { load.users.resize(1); }).per_second);
  AddRate(figures, "Textbook creates", MeasureReference(rig, textbook_pool));
  figures.Add("Textbook connections", textbook_pool);
  figures.Add("Lone caller p50, ms", measure([](Load& load) { load.in_flight = 1; }).p50_ms);
  figures.Add("Textbook lone caller p50, ms",
              MeasureReference(rig, /*connections=*/8, /*in_flight=*/1).p50_ms);

  const Rig::Result paced = measure([&](Load& load) {
    load.rate = creates.per_second / 2;
    load.in_flight = 1024;
  });
  figures.Add("p50 at half the peak, ms", paced.p50_ms);
  figures.Add("p99 at half the peak, ms", paced.p99_ms);
  measure([](Load& load) { load.in_flight = 1024; });
  figures.Add("Peak server memory at 1,024 in flight, MB",
              static_cast<double>(server.PeakMemoryBytes()) / 1e6);
  AddRate(figures, "Batched payments", measure([](Load& load) {
            load.batch = 500;
            load.in_flight = 8;
          }));

  AddRate(figures, "Checkouts", measure([](Load& load) { load.checkout = true; }));
  AddRate(figures, "Textbook checkouts",
          MeasureReference(rig, textbook_pool, 256, /*checkout=*/true));

  const Rig::Result paid =
      measure([](Load& load) { load.request.set_payment_method("pm_sandbox_ok"); });
  Await("the sandbox",
        [&] { return rig.sql().Value("SELECT EXISTS (SELECT FROM " + kOwed + ")") == "f"; });
  if (rig.sql().Count("payments WHERE status = 'SUCCEEDED'") != paid.created)
    throw std::runtime_error("not every payment succeeded");
  figures.Add("Succeeded payments/s",
              std::stod(rig.sql().Value("SELECT count(*) / extract(epoch FROM max(updated_at) - "
                                        "min(created_at)) FROM payments")));
}

void MeasureRelease(Rig& rig, Figures& figures) {
  Server server = rig.StartOncepay();
  const auto measure = [&](int in_flight, bool checkout) {
    rig.Empty();
    Load load = rig.NewLoad(server.address());
    load.in_flight = in_flight;
    load.checkout = checkout;
    return rig.Measure(load, PidOf(server));
  };
  AddRate(figures, absl::StrCat(kOfRelease, "Creates"), measure(256, false));
  figures.Add(absl::StrCat(kOfRelease, "Lone caller p50, ms"), measure(1, false).p50_ms);
  AddRate(figures, absl::StrCat(kOfRelease, "Checkouts"), measure(256, true));
}

// The same loads on the given database and on a local one, in turn.
void MeasureGiven(Rig& local, Rig& given, Figures& figures) {
  const std::vector<std::pair<std::string, std::function<void(Load&)>>> loads = {
      {"creates/s", [](Load&) {}},
      {"lone caller p50, ms", [](Load& load) { load.in_flight = 1; }},
      {"checkouts/s", [](Load& load) { load.checkout = true; }}};
  for (const auto& [name, change] : loads) {
    for (Rig* rig : {&local, &given}) {
      rig->Empty();
      Server server = rig->StartOncepay();
      Load load = rig->NewLoad(server.address());
      change(load);
      const Rig::Result result = rig->Measure(load, PidOf(server));
      figures.Add((rig == &local ? "Local " : "Given ") + name,
                  name.ends_with("/s") ? result.per_second : result.p50_ms);
    }
  }
}

double MedianMilliseconds(const std::function<void(int)>& call) {
  std::vector<absl::Duration> times;
  for (int i = 0; i < 501; ++i) {
    const absl::Time start = absl::Now();
    call(i);
    times.push_back(absl::Now() - start);
  }
  std::ranges::sort(times);
  return absl::ToDoubleMilliseconds(times[times.size() / 2]);
}

void MeasureAtSize(Rig& rig, const std::string& size, Figures& figures) {
  rig.sql().Run("CHECKPOINT");
  {
    Server server = rig.StartOncepay({"--sweep-interval=100ms"});
    figures.Add("Creates/s at " + size,
                rig.Measure(rig.NewLoad(server.address()), PidOf(server)).per_second);
    if (size == "the large size" && server.Metric("oncepay_sweeper_lag_seconds") <= 0)
      throw std::runtime_error("the sweeper ran out of work");
  }
  const Server server = rig.StartOncepay({"--sweep-interval=24h"});
  const Api api = rig.AsUser(server);
  const Strings ids = absl::StrSplit(
      rig.sql().Value(
          "SELECT string_agg(id, ' ' ORDER BY md5(id)) FROM payments WHERE user_id = 'user-0'"),
      ' ');
  figures.Add("Get p50 at " + size + ", ms",
              MedianMilliseconds([&](int i) { *api.Get(ids.at(i)); }));
  std::string page;
  for (size_t i = 0; i < ids.size() * 9 / 10; i += 100)
    page = "page_token: '" + api.List("page_size: 100 " + page)->next_page_token() + "'";
  figures.Add("List p50 at " + size + ", ms", MedianMilliseconds([&](int) { *api.List(page); }));
}

void MeasureSizes(const Postgres& postgres, int rounds, absl::Duration duration, int64_t payments,
                  Figures& figures) {
  std::cerr << "Storing " << payments << " payments\n";
  Rig small(postgres, "small", duration);
  Rig large(postgres, "large", duration);
  large.Fill(large.StartOncepay({"--key-ttl=1s", "--sweep-interval=24h"}), payments * 3 / 4);
  large.Fill(large.StartOncepay({"--sweep-interval=24h"}), payments / 4);
  large.sql().Run("VACUUM ANALYZE");
  for (const char* table : {"payments", "events", "idempotency_keys"}) {
    figures.Add(
        absl::StrCat("Bytes a payment in `", table, "`, with indexes"),
        std::stod(large.sql().Value(absl::StrCat("SELECT pg_total_relation_size('", table, "')"))) /
            static_cast<double>(payments));
  }
  for (int round = 0; round < rounds; ++round) {
    small.Empty();
    small.Fill(small.StartOncepay(), 200'000);
    small.sql().Run("VACUUM ANALYZE");
    MeasureAtSize(small, "200k", figures);
    MeasureAtSize(large, "the large size", figures);
  }
}

}  // namespace

}  // namespace oncepay::test

int main(int argc, char** argv) try {
  namespace test = oncepay::test;
  CLI::App app("Measures Oncepay beside a ceiling and a textbook server.", "scripts/bench");
  app.option_defaults()->always_capture_default()->take_last();
  int rounds = 3;
  double seconds = 4;
  int pool = 0;
  std::string chart;
  app.add_option("--rounds", rounds)->check(CLI::Range(1, 9));
  app.add_option("--seconds", seconds, "For each measurement")->check(CLI::Range(0.2, 10.0));
  app.add_option("--textbook-connections", pool, "0 tries several and takes the best")
      ->check(CLI::Range(0, 64));
  app.add_option("--chart", chart, "Where to write the SVG");
  std::set<std::string> parts = {"rates",      "http",     "sizes",   "standby", "processor",
                                 "neighbours", "office",   "charges", "idle",    "turns",
                                 "failover",   "accounts", "pages"};
  app.add_option("--only", parts, "The parts to run")
      ->check(CLI::IsMember(std::set(parts)))
      ->delimiter(',')
      ->take_all();
  int millions = 2;
  app.add_option("--millions", millions, "Of payments, for the large size")
      ->check(CLI::Range(2, 100));
  std::string url;
  app.add_option(
      "--database-url", url,
      "Only compare this database, such as Citus, with a local one. It gets a schema of its own");
  std::string release;
  app.add_option("--release", release,
                 "The oncepayd of an earlier release, to measure in the same run")
      ->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);
  if (!url.empty()) parts.clear();
  const absl::Duration duration = absl::Seconds(seconds);

  const test::Postgres postgres({"shared_buffers=2GB", "min_wal_size=2GB", "max_wal_size=8GB"});
  test::Rig rig(postgres, "rates", duration);
  // A database in service has its WAL files made and its memory touched.
  rig.Fill(rig.StartOncepay(), static_cast<int64_t>(seconds * 100) * 500);
  std::optional<test::Rig> earlier;
  if (!release.empty() && parts.contains("rates")) {
    earlier.emplace(postgres, "release", duration, release);
    earlier->Fill(earlier->StartOncepay(), static_cast<int64_t>(seconds * 100) * 500);
  }
  test::Figures figures;
  if (pool == 0 && parts.contains("rates")) pool = test::BestTextbookPool(rig);
  for (int round = 1; round <= rounds && parts.contains("rates"); ++round) {
    std::cerr << "Round " << round << " of " << rounds << '\n';
    if (earlier) test::MeasureRelease(*earlier, figures);
    test::MeasureCreates(rig, pool, figures);
  }
  test::AllowManyFiles();
  for (int round = 0; round < rounds && parts.contains("http"); ++round)
    test::MeasureHttp(rig, figures);
  if (!url.empty()) {
    const test::Schema schema(url);
    test::Rig given(schema, duration);
    for (int round = 0; round < rounds; ++round) test::MeasureGiven(rig, given, figures);
  }
  if (parts.contains("charges")) test::MeasureCommitsOfCharges(release, figures);
  if (parts.contains("idle")) test::MeasureIdleness(release, figures);
  if (parts.contains("failover")) test::MeasureFailover(figures);
  if (parts.contains("accounts")) test::MeasureIdleAccounts(rig, rounds, figures);
  if (parts.contains("pages")) test::MeasureOpenPages(rig, rounds, figures);
  if (parts.contains("turns")) test::MeasureTurns(rig, figures);
  if (parts.contains("processor")) test::MeasureProcessor(rig, figures);
  if (parts.contains("neighbours")) test::MeasureNeighbours(rig, duration, figures);
  rig.Empty();
  if (parts.contains("office"))
    test::MeasureBackOffice(rig, millions * int64_t{1'000'000}, figures);
  if (parts.contains("standby")) test::MeasureStandby(rounds, duration, figures);
  if (parts.contains("sizes"))
    test::MeasureSizes(postgres, rounds, duration, millions * int64_t{1'000'000}, figures);
  std::cout << figures.Tables();
  if (!chart.empty() && parts.contains("rates"))
    std::cerr << "Chart: " << test::WriteFile(chart, figures.Chart()) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "The benchmark failed: " << error.what() << '\n';
  return 1;
}
