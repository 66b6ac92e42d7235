// Callers that hold on to a server on loopback and do nothing, until they are destroyed.
#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <deque>
#include <map>
#include <string>
#include <vector>

namespace oncepay::test {

void AllowManyFiles();

// The preface, empty settings, and the acknowledgement of the server's.
inline constexpr std::string_view kHttp2Greeting(
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0\0\0\0\4\1\0\0\0\0", 42);

// Each greets the server, and says no more.
class IdleConnections {
 public:
  IdleConnections(int port, int count, std::string_view greeting = kHttp2Greeting);
  ~IdleConnections();

 private:
  std::vector<int> sockets_;
};

// Each sends its headers, and never a request. They fill one connection after another.
class StalledCalls {
 public:
  // While `most_open` are open, it waits for the server to end one.
  StalledCalls(const std::string& address, const std::string& method, int count,
               int most_open = INT_MAX);
  ~StalledCalls();

  // Returns once this many have ended, as the caller sees it.
  void AwaitEnded(size_t count);
  int CountEndedWith(grpc::StatusCode code) const;

 private:
  // Whether it was a call's start rather than its end.
  bool TakeEvent();

  size_t ended_ = 0;
  std::map<grpc::StatusCode, int> codes_;
  std::deque<grpc::Status> statuses_;
  grpc::CompletionQueue queue_;
  std::deque<grpc::ClientContext> contexts_;
  std::vector<std::unique_ptr<grpc::GenericClientAsyncReaderWriter>> calls_;
};

}  // namespace oncepay::test
