#pragma once

#include <functional>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "payments/v1/event_service.pb.h"
#include "support/api.h"
#include "support/http_server.h"

namespace oncepay::test {

// A webhook receiver on loopback, which keeps all that it is sent.
class Receiver {
 public:
  struct Delivery {
    HttpServer::Request request;
    pb::Event event;
    absl::Time time;
    // It was, or is being, answered with a 2xx.
    bool accepted = false;
  };
  // It may block.
  using Answer = std::function<HttpServer::Response(const pb::Event&)>;

  Receiver();
  void AnswerWith(Answer answer);
  void AnswerWith(int status) {
    AnswerWith([status](const pb::Event&) { return HttpServer::Response{status}; });
  }

  std::string url() const { return server_.url(); }
  int port() const { return server_.port(); }
  // In order of arrival.
  std::vector<Delivery> deliveries() const;
  // The sequences that it has accepted, in order of arrival.
  std::vector<int64_t> Accepted() const;
  std::vector<int64_t> AwaitAccepted(size_t count) const;
  void AwaitAttempts(size_t count) const;

 private:
  HttpServer::Response Receive(const HttpServer::Request& request);

  mutable absl::Mutex mutex_;
  Answer answer_ = [](const pb::Event&) { return HttpServer::Response{204}; };
  std::vector<Delivery> deliveries_;
  HttpServer server_;
};

}  // namespace oncepay::test
