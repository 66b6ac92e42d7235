// Requests that come in over HTTP, without its framing.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/call.h"
#include "base/limits.h"

namespace oncepay {

struct RestRequest {
  std::string_view method;
  // The path and the query, as they were sent.
  std::string_view target;
  Headers headers;
  std::string body;

  // The first value of a header, or empty.
  std::string_view Header(std::string_view wanted) const {
    for (const auto& [name, value] : headers) {
      if (name == wanted) return value;
    }
    return "";
  }
};

struct RestResponse {
  int status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  // Every value is printable ASCII.
  std::vector<std::pair<std::string_view, std::string>> headers;
  // It is sent byte for byte, and may be kept for ever.
  bool is_lasting_file = false;
};

// Something on the HTTP port that is no RPC, and that no user's credential guards.
struct WebHandler {
  // If it ends with a slash, every path below it; but "/" is only itself.
  std::string_view path;
  std::vector<std::string_view> methods;
  // Does not block. The request is valid until it returns.
  std::function<void(const RestRequest&, Reply<RestResponse>)> serve;
};

// A page's visitors take their turns as one user, whose name no real user can have.
inline Caller NobodyCalling(std::string_view path) {
  return {.user = std::string("\n").append(path), .give_up = absl::Now() + limits::kDatabaseWait};
}

}  // namespace oncepay
