#include "api/admission.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/limits.h"

namespace oncepay {
namespace {

using Load = Admission::Load;

bool AddWithin(const Load& load, const Load& most, Load& sum) {
  const Load next{sum.calls + load.calls, sum.waits + load.waits, sum.bytes + load.bytes};
  if (next.calls > most.calls || next.waits > most.waits || next.bytes > most.bytes) return false;
  sum = next;
  return true;
}

void Subtract(const Load& load, Load& sum) {
  sum = {sum.calls - load.calls, sum.waits - load.waits, sum.bytes - load.bytes};
}

constexpr Load kForAll{limits::kCalls, limits::kWaits, limits::kCallBytes};
// A quarter more is kept for users who have no more than this, so that busy ones cannot shut them
// out.
constexpr Load kModest{limits::kModestCalls, limits::kModestCalls, limits::kModestCallBytes};
constexpr Load kWithReserve{kForAll.calls * 5 / 4, kForAll.waits * 5 / 4, kForAll.bytes * 5 / 4};

// Whether `sum` is past `most` in a way that `load` adds to.
bool Exceeds(const Load& sum, const Load& most, const Load& load) {
  return (load.calls > 0 && sum.calls > most.calls) || (load.waits > 0 && sum.waits > most.waits) ||
         sum.bytes > most.bytes;
}

}  // namespace

absl::Status Admission::Enter(const Load& load) {
  const absl::MutexLock lock(mutex_);
  return AddWithin(load, kWithReserve, total_) ? absl::OkStatus() : Overloaded();
}

absl::Status Admission::EnterAs(const std::string& user, const Load& load) {
  absl::Duration delay;
  {
    const absl::MutexLock lock(mutex_);
    Share& share = users_[user];
    if (AddWithin(load, {calls_per_user_, calls_per_user_, limits::kCallBytes / 2}, share.load)) {
      if (!Exceeds(total_, kForAll, load) || !Exceeds(share.load, kModest, load))
        return absl::OkStatus();
      Subtract(load, share.load);
      if (share.load.calls + share.load.waits == 0) users_.erase(user);
      return Overloaded();
    }
    delay = share.pushback.Next(absl::Now());
  }
  return WithRetryDelay(
      CallerError(
          absl::StatusCode::kResourceExhausted, "TOO_MANY_CALLS",
          absl::StrCat("You may have ", calls_per_user_, " calls, or ", limits::kCallBytes >> 21,
                       " MiB of requests, in flight. Send the call again after a pause.")),
      delay);
}

void Admission::Leave(const std::string& user, const Load& load) {
  const absl::MutexLock lock(mutex_);
  Subtract(load, total_);
  if (const auto share = users_.find(user); share != users_.end()) {
    Load& left = share->second.load;
    Subtract(load, left);
    if (left.calls + left.waits == 0) users_.erase(share);
  }
}

}  // namespace oncepay
