#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/task.h"

namespace oncepay {

// An IPv4 address is held in its IPv6-mapped form, so that both spellings meet the same rules.
using Ip = std::array<uint8_t, 16>;

struct HttpRequest {
  std::string url;
  std::string method = "GET";
  std::vector<std::string> headers;
  std::string body;
  absl::Time deadline;
  // A PEM file to trust instead of the system's roots.
  std::string ca_file;
  // For a URL that a user has chosen. It is asked about each address, since a name can resolve to
  // another at any time. No proxy is then used, and the answer's body is dropped.
  std::function<bool(const Ip&)> may_dial;
  // Of the answer's body.
  size_t most_bytes = size_t{4} << 20;
};

struct HttpResponse {
  int status = 0;
  std::string body;
  // From its headers Request-Id and Retry-After.
  std::string request_id;
  absl::Duration retry_after;
};

// Makes any number of requests at once, on one thread, which also resumes those who await them. It
// verifies TLS, and follows no redirect. Thread-safe.
class HttpClient {
 public:
  // With a `niceness`, its thread gives way to the others on a busy machine.
  explicit HttpClient(int niceness = 0);
  ~HttpClient();

  // PERMISSION_DENIED if `may_dial` allowed no address. After any other error the server may or may
  // not have acted.
  Task<absl::StatusOr<HttpResponse>> Send(HttpRequest request);
  // Waits. False if the client is closed first.
  Task<bool> Until(absl::Time time);
  // Ends all requests and waits, present and future.
  void Close();

 private:
  class Loop;
  const std::unique_ptr<Loop> loop_;
};

// One blocking request.
absl::StatusOr<HttpResponse> Fetch(HttpRequest request);

}  // namespace oncepay
