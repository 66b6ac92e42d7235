#include "support/receiver.h"

#include "absl/time/clock.h"
#include "google/protobuf/json/json.h"

namespace oncepay::test {

Receiver::Receiver()
    : server_([this](const HttpServer::Request& request) { return Receive(request); }) {}

void Receiver::AnswerWith(Answer answer) {
  const absl::MutexLock lock(mutex_);
  answer_ = std::move(answer);
}

HttpServer::Response Receiver::Receive(const HttpServer::Request& request) {
  pb::Event event;
  Must(google::protobuf::json::JsonStringToMessage(
      nlohmann::json::parse(request.body)["data"].dump(), &event));
  mutex_.lock();
  const size_t index = deliveries_.size();
  deliveries_.push_back({request, event, absl::Now()});
  const Answer answer = answer_;
  mutex_.unlock();
  HttpServer::Response response = answer(event);
  const absl::MutexLock lock(mutex_);
  deliveries_[index].accepted = response.status / 100 == 2;
  return response;
}

std::vector<Receiver::Delivery> Receiver::deliveries() const {
  const absl::MutexLock lock(mutex_);
  return deliveries_;
}

std::vector<int64_t> Receiver::Accepted() const {
  std::vector<int64_t> sequences;
  const absl::MutexLock lock(mutex_);
  for (const Delivery& delivery : deliveries_) {
    if (delivery.accepted) sequences.push_back(delivery.event.sequence());
  }
  return sequences;
}

std::vector<int64_t> Receiver::AwaitAccepted(size_t count) const {
  Await("deliveries", [&] { return Accepted().size() >= count; });
  return Accepted();
}

void Receiver::AwaitAttempts(size_t count) const {
  Await("attempts to deliver", [&] { return deliveries().size() >= count; });
}

}  // namespace oncepay::test
