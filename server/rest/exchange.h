// What passes between a connection, which knows HTTP's framing, and the gateway, which knows the
// API.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "base/call.h"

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
  // No value holds a caller's text.
  std::vector<std::pair<std::string_view, std::string>> headers;
};

// The way to answer one request. It lasts until Respond or EndStream, and so do the request's
// views. Its methods are called from any thread, one at a time, and do not block.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::vector<std::string> PeerUris() const = 0;
  virtual bool HasCallerGone() const = 0;
  virtual void NoteAuthenticated(std::string_view user) = 0;

  virtual void Respond(RestResponse response) = 0;
  // Or else: server-sent events, of which the first call also sends the head.
  virtual void Stream(std::string text, absl::AnyInvocable<void(bool ok)> then) = 0;
  virtual void EndStream(std::string text) = 0;
};

}  // namespace oncepay
