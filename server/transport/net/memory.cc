#include "transport/net/memory.h"

#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

namespace oncepay {
namespace {

size_t ResidentBytes() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * getpagesize();
}

// Both steps hold up other threads for milliseconds, so they are not taken each time.
size_t TrimAndWeighHeap() {
  static absl::Mutex mutex(absl::kConstInit);
  static absl::Time weighed;
  static size_t in_use = 0;
  const absl::MutexLock lock(mutex);
  if (absl::AbsDuration(absl::Now() - weighed) < absl::Milliseconds(100)) return in_use;
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  weighed = absl::Now();
  return in_use = heap.uordblks + heap.hblkhd;
}

}  // namespace

bool UsesMoreMemoryThan(size_t bytes) {
  // With less than half in use, the rest is holes, or a sanitizer's; no caller holds it.
  return ResidentBytes() > bytes && TrimAndWeighHeap() > bytes / 2 && ResidentBytes() > bytes;
}

}  // namespace oncepay
