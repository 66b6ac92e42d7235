#pragma once

#include <atomic>
#include <list>

#include "absl/functional/any_invocable.h"

namespace oncepay {

// The memory that waits on one peer: a request that has not all come, or an answer that has not all
// been taken. Those of both transports share limits::kTransferBytes. Past that, the oldest is cut
// off, of the kind that holds more; so requests, which anybody can send, leave answers their half.
// Thread-safe.
class Transfer {
 public:
  enum Kind : uint8_t { kRequest, kAnswer };

  // `cut_off` runs on any thread, under a lock that all transfers share.
  explicit Transfer(absl::AnyInvocable<void()> cut_off) : cut_off_(std::move(cut_off)) {}
  ~Transfer() { Release(); }

  // May cut off others, or this one. Its kind stays the same until Release.
  void Hold(Kind kind, size_t bytes);
  void Release();
  bool WasCutOff() const { return was_cut_off_; }

 private:
  void Unlist();

  absl::AnyInvocable<void()> cut_off_;
  Kind kind_ = kRequest;
  std::list<Transfer*>::iterator place_;
  // Above zero while it is listed.
  std::atomic<size_t> bytes_ = 0;
  std::atomic<bool> was_cut_off_ = false;
};

}  // namespace oncepay
