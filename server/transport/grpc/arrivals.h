#pragma once

#include <list>
#include <optional>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "base/periodic.h"

namespace oncepay {

// The calls whose headers have come, but not yet their request. Each holds memory, and a caller can
// leave any number so. The oldest is ended when there are too many, or after too long. Thread-safe.
class Arrivals {
 public:
  class Entry {
   public:
    virtual ~Entry() = default;

   private:
    friend class Arrivals;
    virtual void Refuse(const absl::Status& status) = 0;

    absl::Time since_;
    std::optional<std::list<Entry*>::iterator> place_;
  };

  Arrivals();

  void Add(Entry& entry);
  // False if it has been refused.
  bool Remove(Entry& entry);

 private:
  void RefuseExcess();

  absl::Mutex mutex_;
  std::list<Entry*> entries_ ABSL_GUARDED_BY(mutex_);
  Periodic thread_;
};

}  // namespace oncepay
