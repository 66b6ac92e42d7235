#include "webhooks/window.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "base/backoff.h"

namespace oncepay {
namespace {

constexpr int kFailuresWhenDown = 8;

const std::string& PaymentOf(const pb::Event& event) {
  if (event.has_dispute()) return event.dispute().payment_id();
  return event.has_refund() ? event.refund().payment_id() : event.payment().id();
}

}  // namespace

Window::Window(const Endpoint& endpoint)
    : delivered_(endpoint.shown.delivered_sequence()),
      inherited_(endpoint.failures),
      last_error_(endpoint.shown.last_error()),
      seems_down_(endpoint.failures.count > 0) {}

Window::Room Window::room() const {
  // While the oldest fails, the rest of the room is used up too.
  const size_t part = failures().count > 0 ? 1 : 2;
  if (has_given_up_ || entries_.size() >= kEvents / part || bytes_ >= kBytes / part) return {};
  return {static_cast<int>(kEvents - entries_.size()), kBytes - bytes_};
}

void Window::Add(const pb::Event& event, bool is_wanted) {
  ABSL_CHECK(event.sequence() == last_added() + 1);
  Entry entry{.state = is_wanted ? State::kWaiting : State::kDone,
              .failures = std::exchange(inherited_, {})};
  if (is_wanted) {
    entry.payment_id = PaymentOf(event);
    for (size_t i = entries_.size(); i > 0 && entry.follows == 0; --i) {
      if (entries_[i - 1].payment_id == entry.payment_id)
        entry.follows = delivered_ + static_cast<int64_t>(i);
    }
    entry.event = event.SerializeAsString();
    bytes_ += entry.event.size();
  }
  entries_.push_back(std::move(entry));
  Advance();
}

std::optional<size_t> Window::FindReady(absl::Time now, size_t most_bytes) const {
  if (has_given_up_ || now < quiet_until_) return std::nullopt;
  const auto is_ready = [&](size_t i) {
    const Entry& entry = entries_[i];
    return entry.state == State::kWaiting && entry.retry_at <= now &&
           entry.event.size() <= most_bytes &&
           (entry.follows <= delivered_ ||
            entries_[entry.follows - delivered_ - 1].state == State::kDone);
  };
  for (size_t i = entries_.size(); may_probe_ && i-- > 1;) {
    if (is_ready(i)) return i;
  }
  for (size_t i = 0; i < entries_.size() && in_flight_ < width_ && (i == 0 || !seems_down_); ++i) {
    if (is_ready(i)) return i;
  }
  return std::nullopt;
}

const pb::Event* Window::Take(absl::Time now, size_t most_bytes) {
  const std::optional<size_t> ready = FindReady(now, most_bytes);
  may_probe_ = seems_down_ && ready == 0;
  if (!ready) return nullptr;
  ++in_flight_;
  Entry& entry = entries_[*ready];
  entry.state = State::kInFlight;
  entry.in_flight = std::make_shared<pb::Event>();
  ABSL_CHECK(entry.in_flight->ParseFromString(entry.event));
  return entry.in_flight.get();
}

void Window::Report(int64_t sequence, const DeliveryResult& result, absl::Time now) {
  Entry& entry = entries_.at(sequence - delivered_ - 1);
  ABSL_CHECK(entry.state == State::kInFlight);
  --in_flight_;
  entry.in_flight.reset();
  if (result.error.empty()) {
    entry.state = State::kDone;
    width_ = std::min(width_ + 1, kMostInFlight);
    failures_in_a_row_ = 0;
    seems_down_ = false;
    Advance();
    if (failures().count == 0 && !has_given_up_) last_error_.clear();
    return;
  }
  entry.state = State::kWaiting;
  if (entry.failures.count++ == 0) entry.failures.since = now;
  entry.retry_at =
      now + Backoff(entry.failures.count, absl::Minutes(10), /*first=*/absl::Seconds(1));
  quiet_until_ = std::max(quiet_until_, now + std::min(result.retry_after, absl::Hours(1)));
  width_ = std::max(width_ / 2, 1);
  seems_down_ |= result.status == 0 || ++failures_in_a_row_ >= kFailuresWhenDown;
  if (has_given_up_) return;
  last_error_ = result.error;
  if (result.status == 410 || now - entry.failures.since >= kGiveUpAfter) has_given_up_ = true;
}

void Window::GiveUp(std::string cause) {
  last_error_ = std::move(cause);
  has_given_up_ = true;
}

void Window::Advance() {
  for (; !entries_.empty() && entries_.front().state == State::kDone; entries_.pop_front()) {
    bytes_ -= entries_.front().event.size();
    ++delivered_;
  }
}

std::optional<absl::Time> Window::RestUntil(absl::Time now) const {
  if (in_flight_ > 0 || FindReady(now)) return std::nullopt;
  if (entries_.empty() || has_given_up_) return now;
  const bool would_repeat = std::ranges::any_of(entries_, [](const Entry& entry) {
    return entry.state == State::kDone && !entry.event.empty();
  });
  if (would_repeat || (!seems_down_ && now >= quiet_until_)) return std::nullopt;
  return std::max({now, quiet_until_, entries_.front().retry_at});
}

}  // namespace oncepay
