// The process's Prometheus metrics. Every label value comes from the code or the operator, none
// from a caller.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace oncepay::metrics {

enum class KeyOutcome : uint8_t { kCreated, kReplayed, kReused };

void CountCall(std::string_view method, absl::StatusCode code, absl::Duration latency);
void CountKeyOutcome(KeyOutcome outcome);
void CountBatch(size_t calls);
void CountSweptKeys(int64_t keys);
void CountProcessorTry(const std::string& account, std::string_view result);

// `what` is a connection or a call, and why it was ended.
void CountEviction(std::string_view what);

// Negative for those that have closed.
void AddConnections(int64_t opened);
void SetProcessorRate(const std::string& account, double requests_a_second);
void SetQueueDepth(size_t calls);
void SetSweeperLag(absl::Duration lag);
void SetOldestOwedWork(absl::Duration age);
void SetOpenDiscrepancies(int64_t count);
void SetUnreadablePayments(int64_t count);
void SetProcessorKeyProven(const std::string& account, bool proven);
void SetProcessorDown(const std::string& account, bool is_down);
void SetSyncLag(const std::string& account, absl::Duration lag);
void SetReconciliationLag(const std::string& account, absl::Duration lag);
void CountPrunedEvents(int64_t events);
void CountPoll(const std::string& account, bool succeeded);
void CountProcessorWebhook(const std::string& account, bool accepted);
void SetDatabaseUp(bool up);
void CountWebhookTry(bool delivered);
void SetWebhookLag(absl::Duration lag);

// All of them in Prometheus's text format.
std::string Render();

}  // namespace oncepay::metrics
