#include "webhooks/sender.h"

#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// Shared evenly by users, beside the one that each endpoint may always have. While shares shrink,
// there may be twice as many.
constexpr size_t kInFlight = 512;
// Of events, whose JSON can be six times as large.
constexpr size_t kBytesInFlight = 3 << 20;

}  // namespace

std::shared_ptr<Stream> Sender::Open(Endpoint endpoint) {
  auto stream = std::make_shared<Stream>(std::move(endpoint));
  const absl::MutexLock lock(mutex_);
  open_.insert(stream.get());
  return stream;
}

void Sender::Forget(Stream& stream) {
  const absl::MutexLock lock(mutex_);
  stream.may_send_until = absl::InfinitePast();
  open_.erase(&stream);
}

size_t Sender::CountStreams() {
  const absl::MutexLock lock(mutex_);
  return open_.size();
}

size_t Sender::CountBytes() {
  const absl::MutexLock lock(mutex_);
  size_t bytes = 0;
  for (const Stream* stream : open_) bytes += stream->window.bytes();
  return bytes;
}

bool Sender::HasRoom(const Stream& stream) {
  if (stream.window.in_flight() == 0) return true;
  return count_by_user_.at(stream.endpoint.user) < kInFlight / count_by_user_.size() &&
         count_ < kInFlight * 2;
}

void Sender::Send(const std::shared_ptr<Stream>& stream) {
  while (!is_closed_) {
    absl::ReleasableMutexLock lock(mutex_);
    const absl::Time now = absl::Now();
    if (now >= stream->may_send_until || !HasRoom(*stream)) return;
    const pb::Event* event =
        stream->window.Take(now, bytes_ < kBytesInFlight ? SIZE_MAX : kSmallEventBytes);
    if (event == nullptr) return;
    ++count_by_user_[stream->endpoint.user];
    ++count_;
    bytes_ += event->ByteSizeLong();
    lock.Release();
    Spawn(http_.Send(SignedRequest(*event, stream->endpoint, keys_, options_)),
          [this, stream, event](const absl::StatusOr<HttpResponse>& response) {
            if (!is_closed_) Report(stream, *event, ResultOf(response));
          });
  }
}

void Sender::Report(const std::shared_ptr<Stream>& stream, const pb::Event& event,
                    const DeliveryResult& result) {
  metrics::CountWebhookTry(result.error.empty());
  {
    const absl::MutexLock lock(mutex_);
    if (--count_by_user_[stream->endpoint.user] == 0) count_by_user_.erase(stream->endpoint.user);
    --count_;
    bytes_ -= event.ByteSizeLong();
    stream->window.Report(event.sequence(), result, absl::Now());
  }
  Send(stream);
}

void Sender::Close() {
  is_closed_ = true;
  http_.Close();
}

}  // namespace oncepay
