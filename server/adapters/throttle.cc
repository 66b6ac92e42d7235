
#include "adapters/throttle.h"

#include <algorithm>
#include <cmath>

#include "absl/time/clock.h"

namespace oncepay {
namespace {

// Work is leased this far ahead of its turn, which covers a distant standby's commits.
constexpr absl::Duration kLookAhead = absl::Milliseconds(250);

void ForgetBefore(absl::Time time, std::deque<absl::Time>& times) {
  while (!times.empty() && times.front() < time) times.pop_front();
}

}  // namespace

double Throttle::Replicas() const { return others_ ? static_cast<double>(others_->size()) + 1 : 1; }

double Throttle::TotalRate(absl::Time now) const {
  const auto recovered = [&](const Slowdown& slowdown) {
    const double seconds = absl::ToDoubleSeconds(absl::AbsDuration(now - slowdown.at));
    return slowdown.rate + (most_ * std::pow(seconds / 30, 2));
  };
  double rate = std::min(most_, recovered(own_));
  if (others_) {
    for (const Slowdown& other : *others_) rate = std::min(rate, recovered(other));
  }
  return rate;
}

double Throttle::Rate(absl::Time now) const {
  const absl::MutexLock lock(mutex_);
  return TotalRate(now) / Replicas();
}

Task<bool> Throttle::AwaitTurn(HttpClient& timers, Rank rank, std::string endpoint,
                               absl::Time deadline) {
  std::atomic<int>& waiting = waiting_.at(static_cast<size_t>(rank));
  ++waiting;
  bool goes_on = true;
  while (goes_on) {
    const std::optional<absl::Time> turn = TakeTurn(rank, endpoint, absl::Now());
    if (!turn) break;
    goes_on = co_await timers.Until(std::min(*turn, deadline));
    goes_on = goes_on && absl::Now() < deadline;
  }
  --waiting;
  co_return goes_on;
}

std::optional<absl::Time> Throttle::TakeTurn(Rank rank, const std::string& endpoint,
                                             absl::Time now) {
  const absl::MutexLock lock(mutex_);
  const absl::Time next = std::max(next_turn_, next_turn_at_[endpoint]);
  if (now < next) return next;
  if (rank != Rank::kCheckout && waiting_[0] > 0) return now + absl::Milliseconds(2);
  // To wake a little late costs no turn.
  const auto take = [&](absl::Time& turn, absl::Duration spacing) {
    turn = std::max(turn, now - absl::Milliseconds(10)) + spacing;
  };
  const absl::Duration spacing = absl::Seconds(Replicas() / TotalRate(now));
  take(next_turn_, spacing);
  take(next_turn_at_[endpoint], spacing * most_ / most_for_an_endpoint_);
  ForgetBefore(now - absl::Seconds(1), accepted_);
  accepted_.push_back(now);
  return std::nullopt;
}

void Throttle::NoteRefusal(absl::Time now) {
  const absl::MutexLock lock(mutex_);
  if (!accepted_.empty()) accepted_.pop_back();
  // Requests that were already on their way say nothing new.
  if (absl::AbsDuration(now - own_.at) < absl::Seconds(1)) return;
  ForgetBefore(now - absl::Seconds(1), accepted_);
  const double rate = TotalRate(now);
  const double got_through = static_cast<double>(accepted_.size()) * Replicas();
  // One stray refusal in a quiet second must not bring all to a halt.
  own_ = {std::max(1.0, 0.9 * std::clamp(got_through, rate / 4, rate)), now};
}

size_t Throttle::Room(absl::Time now) const {
  const absl::MutexLock lock(mutex_);
  if (!others_) return 0;
  const double turns = TotalRate(now) / Replicas() * absl::ToDoubleSeconds(kLookAhead);
  return static_cast<size_t>(std::max(0.0, std::ceil(turns) - waiting_[0] - waiting_[1]));
}

Throttle::Slowdown Throttle::own_slowdown() const {
  const absl::MutexLock lock(mutex_);
  return own_;
}

void Throttle::SetOthers(std::vector<Slowdown> others) {
  const absl::MutexLock lock(mutex_);
  others_ = std::move(others);
}

}  // namespace oncepay
