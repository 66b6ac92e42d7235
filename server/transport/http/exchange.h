// What passes between a connection, which knows HTTP's framing, and the gateway, which knows the
// API.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "http/web_handler.h"

namespace oncepay {

// The way to answer one request. It lasts until Respond or EndStream, and so do the request's
// views. Its methods are called from any thread, one at a time, and do not block.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual std::vector<std::string> PeerUris() const = 0;
  virtual bool HasCallerGone() const = 0;
  // Whether the connection is past --max-connection-age.
  virtual bool IsTooOld() const = 0;
  virtual std::string_view scheme() const = 0;
  virtual void NoteAuthenticated(std::string_view user) = 0;

  virtual void Respond(RestResponse response) = 0;
  // Or else: server-sent events, of which the first call also sends the head.
  virtual void Stream(std::string text, absl::AnyInvocable<void(bool ok)> then) = 0;
  virtual void EndStream(std::string text) = 0;
};

}  // namespace oncepay
