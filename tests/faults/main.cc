#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/log/initialize.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "faults/auditor.h"
#include "faults/cluster.h"
#include "faults/outside.h"
#include "faults/workload.h"

namespace oncepay::test {
namespace {

void Print(std::string_view title, const Tally& tally) {
  std::cout << title << '\n';
  for (const auto& [name, count] : tally)
    std::cout << std::setw(10) << count << "  " << name << '\n';
}

int Run(uint64_t seed, int64_t calls, int faults) {
  const absl::Time start = absl::Now();
  Cluster cluster(seed);
  History history;
  Tally struck;
  {
    const Outside outside(cluster.stripe(), cluster.HttpPorts(), seed);
    const Workload workload(cluster.Connect(), seed, history);
    for (int fault = 1; fault <= faults + 1; ++fault) {
      // Some calls pass between any two faults, however many failed during the last.
      const int64_t due = std::max(calls * fault / (faults + 1), workload.calls() + 1000);
      while (workload.calls() < due) {
        const int64_t before = workload.calls();
        Await("a call", [&] { return workload.calls() > before; });
      }
      if (fault > faults) break;
      const auto sightings = [&] {
        const absl::MutexLock lock(history.mutex);
        return history.sightings.size();
      }();
      const std::string_view name = cluster.Strike();
      if (name == Cluster::kLossyFailover) {
        const absl::MutexLock lock(history.mutex);
        history.sightings.resize(sightings);
        history.cursors.clear();
      }
      ++struck[std::string(name)];
      std::cerr << "Fault " << fault << " of " << faults << ", at " << workload.calls()
                << " calls: " << name << '\n';
    }
  }
  cluster.stripe().ClearFaults();
  cluster.failover_accounts().stripe.ClearFaults();
  cluster.failover_accounts().adyen.ClearFaults();
  cluster.receiver().AnswerWith(204);
  Audit audit = RunAudit(history, cluster.Connect().back(), cluster.stripe(),
                         cluster.failover_accounts(), cluster.receiver());
  const std::variant<Strings, int> reconciled = cluster.Reconcile();
  if (const auto* found = std::get_if<Strings>(&reconciled))
    audit.violations["a reconciliation finds no discrepancy"] = *found;
  Print("Faults", struck);
  Print("Answers", history.outcomes);
  Print("Ends", audit.ends);
  std::cout << "Seed " << seed << ", " << absl::ToInt64Seconds(absl::Now() - start)
            << " s. Audited " << history.keys.size() << " keys, " << audit.replays
            << " final replays, " << audit.payments << " payments, " << audit.refunds
            << " refunds, " << audit.events << " events, " << audit.deliveries << " webhooks and "
            << history.sightings.size() << " reads of a feed.\n";
  for (const auto& [rule, subjects] : audit.violations)
    std::cout << "VIOLATED " << subjects.size() << " times: " << rule
              << "; first: " << subjects.front() << '\n';
  if (!audit.violations.empty()) return 1;
  // A fail-over in each direction: after a decline, and after a silence.
  if (audit.refunds == 0 || !audit.ends.contains("refund made at the processor") ||
      history.sightings.empty() || !audit.ends.contains("renewal SUCCEEDED") ||
      !audit.ends.contains("attempts: nl FAILED issuer_not_available, second CHOSEN") ||
      !audit.ends.contains("attempts: second RELEASED, nl CHOSEN"))
    throw std::runtime_error("the run was too short to prove anything");
  std::cout << "Reconciled " << std::get<int>(reconciled)
            << " lines, with no discrepancy.\nNo violation.\n";
  return 0;
}

}  // namespace

}  // namespace oncepay::test

int main(int argc, char** argv) try {
  absl::InitializeLog();
  CLI::App app("Strikes a local cluster with faults under load, then audits it.", "scripts/faults");
  app.option_defaults()->always_capture_default();
  uint64_t seed = 1;
  int64_t calls = 25'000;
  int faults = 12;
  app.add_option("--seed", seed, "Chooses the stories and the faults; timing still varies");
  app.add_option("--calls", calls, "At least this many")->check(CLI::Range(1000, 10'000'000));
  app.add_option("--faults", faults)->check(CLI::Range(0, 2000));
  CLI11_PARSE(app, argc, argv);
  return oncepay::test::Run(seed, calls, faults);
} catch (const std::exception& error) {
  std::cerr << "The run could not finish: " << error.what() << '\n';
  return 2;
}
