#include "transport/net/transfer.h"

#include <algorithm>
#include <array>

#include "absl/synchronization/mutex.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// Up to this, a transfer is part of what a call costs.
constexpr size_t kSmallBytes = 4 << 10;

struct Ledger {
  // Oldest first.
  std::list<Transfer*> transfers;
  size_t bytes = 0;
};

absl::Mutex mutex(absl::kConstInit);
// By kind.
auto& ledgers = *new std::array<Ledger, 2>;

}  // namespace

void Transfer::Hold(Kind kind, size_t bytes) {
  if (bytes <= kSmallBytes || was_cut_off_) return;
  const absl::MutexLock lock(mutex);
  if (bytes_ == 0) {
    kind_ = kind;
    place_ = ledgers[kind].transfers.insert(ledgers[kind].transfers.end(), this);
  }
  ledgers[kind_].bytes += bytes - bytes_.exchange(bytes);
  while (ledgers[kRequest].bytes + ledgers[kAnswer].bytes > limits::kTransferBytes) {
    Transfer& oldest = *std::ranges::max_element(ledgers, {}, &Ledger::bytes)->transfers.front();
    oldest.was_cut_off_ = true;
    oldest.cut_off_();
    oldest.Unlist();
    metrics::CountEviction("large_call");
    Log(Level::kWarning, "cutting off a caller who is too slow", {{"reason", "large_call"}});
  }
}

void Transfer::Release() {
  if (bytes_ == 0) return;
  const absl::MutexLock lock(mutex);
  if (bytes_ > 0) Unlist();
}

void Transfer::Unlist() {
  Ledger& ledger = ledgers[kind_];
  ledger.transfers.erase(place_);
  // Last, since its owner may then destroy it without the lock.
  ledger.bytes -= bytes_.exchange(0);
}

}  // namespace oncepay
