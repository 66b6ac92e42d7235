#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "http/url.h"

namespace oncepay {

struct HttpRequest {
  std::string url;
  bool post = false;
  // If set, such as to "DELETE", it is sent in place of GET or POST.
  const char* method = nullptr;
  // The body if `post` is set, or else the query.
  Form form;
  std::vector<std::string> headers;
  absl::Time deadline;
  // A PEM file to trust instead of the system's roots.
  std::string ca_file;
  // Ends the request, within a second, once it is true.
  const std::atomic<bool>* abandon = nullptr;
};

struct HttpResponse {
  int status = 0;
  std::string body;
  // Its Request-Id header.
  std::string request_id;
};

// Blocks. Verifies TLS, follows no redirect, and reads at most 4 MiB. Each thread keeps its own
// connections. After an error the server may or may not have acted.
absl::StatusOr<HttpResponse> Fetch(const HttpRequest& request);

}  // namespace oncepay
