#include "telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace oncepay::metrics {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;

struct Metrics {
  template <typename Metric>
  Family<Metric>& Define(const std::string& name, const std::string& help) {
    return prometheus::detail::Builder<Metric>()
        .Name("oncepay_" + name)
        .Help(help)
        .Register(registry);
  }

  prometheus::Registry registry;
  Family<Counter>& calls = Define<Counter>("calls_total", "Finished calls.");
  Family<Histogram>& latency = Define<Histogram>("call_duration_seconds", "Time to answer a call.");
  Family<Counter>& keys = Define<Counter>("mutations_total", "Mutations by what their key led to.");
  Counter& created = keys.Add({{"outcome", "created"}});
  Counter& replayed = keys.Add({{"outcome", "replayed"}});
  Counter& reused = keys.Add({{"outcome", "reused"}});
  Histogram& batch_size = Define<Histogram>("batch_size", "Mutations sent in one commit.")
                              .Add({}, Histogram::BucketBoundaries{1, 4, 16, 64, 256, 1000});
  Counter& swept = Define<Counter>("swept_keys_total", "Expired keys deleted.").Add({});
  Family<Counter>& attempts =
      Define<Counter>("processor_attempts_total", "Processor calls by result.");
  Family<Counter>& evictions =
      Define<Counter>("evictions_total", "Connections and calls ended to make room.");
  Gauge& connections = Define<Gauge>("connections", "Callers' open connections.").Add({});
  Family<Gauge>& processor_rate =
      Define<Gauge>("processor_rate", "Requests a second that this replica may send.");
  Family<Gauge>& key_unproven = Define<Gauge>(
      "processor_key_unproven", "1 until the processor key is shown to be its account's.");
  Family<Gauge>& processor_down =
      Define<Gauge>("processor_down", "1 while fail-over passes the account over.");
  Gauge& queue_depth = Define<Gauge>("queue_depth", "Mutations waiting or being written.").Add({});
  Gauge& sweeper_lag =
      Define<Gauge>("sweeper_lag_seconds", "How long ago the oldest stored key expired.").Add({});
  Gauge& owed =
      Define<Gauge>("oldest_owed_work_seconds", "Age of the oldest work owed to any processor.")
          .Add({});
  Gauge& discrepancies =
      Define<Gauge>("open_discrepancies", "Disagreements with a processor that nobody has closed.")
          .Add({});
  Gauge& unreadable =
      Define<Gauge>("unreadable_payments", "Payments whose last ten polls have failed.").Add({});
  Family<Gauge>& reconciliation_lag =
      Define<Gauge>("reconciliation_lag_seconds", "How long reconciliation has been overdue.");
  Counter& pruned = Define<Counter>("pruned_events_total", "Old events deleted.").Add({});
  Family<Gauge>& sync_lag =
      Define<Gauge>("processor_sync_lag_seconds", "How long the sync has been overdue.");
  Family<Counter>& polls =
      Define<Counter>("processor_looks_total", "Payments read again at the processor, by result.");
  Family<Counter>& processor_webhooks =
      Define<Counter>("processor_webhooks_total", "The processor's webhooks, by result.");
  Family<Counter>& webhooks = Define<Counter>("webhook_attempts_total", "Webhook POSTs by result.");
  Counter& webhooks_delivered = webhooks.Add({{"result", "delivered"}});
  Counter& webhooks_failed = webhooks.Add({{"result", "failed"}});
  Gauge& webhook_lag = Define<Gauge>("webhook_lag_seconds",
                                     "Age of the oldest event that an active endpoint awaits.")
                           .Add({});
  Gauge& database_up = Define<Gauge>("database_up", "1 if the database takes writes.").Add({});

  // Finding a series by its labels allocates, which is too slow for every call.
  absl::Mutex mutex;
  absl::flat_hash_map<std::pair<std::string_view, absl::StatusCode>,
                      std::pair<Counter*, Histogram*>>
      call_series ABSL_GUARDED_BY(mutex);
};

Metrics& All() {
  static auto& metrics = *new Metrics;
  return metrics;
}

}  // namespace

void CountCall(std::string_view method, absl::StatusCode code, absl::Duration latency) {
  Metrics& all = All();
  const absl::MutexLock lock(all.mutex);
  auto& [calls, durations] = all.call_series[{method, code}];
  if (calls == nullptr) {
    const std::string name(method);
    calls = &all.calls.Add({{"method", name}, {"code", absl::StatusCodeToString(code)}});
    durations = &all.latency.Add(
        {{"method", name}},
        Histogram::BucketBoundaries{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5});
  }
  calls->Increment();
  durations->Observe(absl::ToDoubleSeconds(latency));
}

void CountKeyOutcome(KeyOutcome outcome) {
  switch (outcome) {
    case KeyOutcome::kCreated:
      return All().created.Increment();
    case KeyOutcome::kReplayed:
      return All().replayed.Increment();
    case KeyOutcome::kReused:
      return All().reused.Increment();
  }
}

void CountBatch(size_t calls) { All().batch_size.Observe(static_cast<double>(calls)); }

void CountSweptKeys(int64_t keys) { All().swept.Increment(static_cast<double>(keys)); }

void CountProcessorTry(const std::string& account, std::string_view result) {
  All().attempts.Add({{"account", account}, {"result", std::string(result)}}).Increment();
}

void CountEviction(std::string_view what) {
  All().evictions.Add({{"what", std::string(what)}}).Increment();
}

void AddConnections(int64_t opened) { All().connections.Increment(static_cast<double>(opened)); }

void SetProcessorRate(const std::string& account, double requests_a_second) {
  All().processor_rate.Add({{"account", account}}).Set(requests_a_second);
}

void SetQueueDepth(size_t calls) { All().queue_depth.Set(static_cast<double>(calls)); }

void SetSweeperLag(absl::Duration lag) { All().sweeper_lag.Set(absl::ToDoubleSeconds(lag)); }

void SetOldestOwedWork(absl::Duration age) { All().owed.Set(absl::ToDoubleSeconds(age)); }

void SetOpenDiscrepancies(int64_t count) { All().discrepancies.Set(static_cast<double>(count)); }

void SetUnreadablePayments(int64_t count) { All().unreadable.Set(static_cast<double>(count)); }

void SetProcessorKeyProven(const std::string& account, bool proven) {
  All().key_unproven.Add({{"account", account}}).Set(proven ? 0 : 1);
}

void SetProcessorDown(const std::string& account, bool is_down) {
  All().processor_down.Add({{"account", account}}).Set(is_down ? 1 : 0);
}

void SetSyncLag(const std::string& account, absl::Duration lag) {
  All().sync_lag.Add({{"account", account}}).Set(absl::ToDoubleSeconds(lag));
}

void SetReconciliationLag(const std::string& account, absl::Duration lag) {
  All().reconciliation_lag.Add({{"account", account}}).Set(absl::ToDoubleSeconds(lag));
}

void CountPrunedEvents(int64_t events) { All().pruned.Increment(static_cast<double>(events)); }

void CountPoll(const std::string& account, bool succeeded) {
  All().polls.Add({{"account", account}, {"result", succeeded ? "read" : "failed"}}).Increment();
}

void CountProcessorWebhook(const std::string& account, bool accepted) {
  All()
      .processor_webhooks.Add({{"account", account}, {"result", accepted ? "accepted" : "refused"}})
      .Increment();
}

void SetDatabaseUp(bool up) { All().database_up.Set(up ? 1 : 0); }

void CountWebhookTry(bool delivered) {
  (delivered ? All().webhooks_delivered : All().webhooks_failed).Increment();
}
void SetWebhookLag(absl::Duration lag) { All().webhook_lag.Set(absl::ToDoubleSeconds(lag)); }

std::string Render() { return prometheus::TextSerializer().Serialize(All().registry.Collect()); }

}  // namespace oncepay::metrics
