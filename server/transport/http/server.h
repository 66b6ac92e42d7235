#pragma once

#include <memory>
#include <string>

#include "api/handlers.h"
#include "http/web_handler.h"
#include "transport/net/options.h"

namespace oncepay {

struct RestOptions {
  Address listen;
  // That names it, for an error.
  std::string_view flag;
  // Take any free port if that one is in use.
  bool port_may_differ = false;
  // Empty: the listening address.
  std::string public_url;
  std::vector<WebHandler> web_handlers;
};

// An HTTP server. A few threads serve all its connections. One with no methods, as on the admin
// port, is smaller and counts in no metric.
class RestServer {
 public:
  static absl::StatusOr<std::unique_ptr<RestServer>> Start(const RestOptions& options,
                                                           const TransportOptions& transport,
                                                           std::span<const Handler> methods,
                                                           const Backend& backend);
  // Takes no more calls, lets those in flight end, and after 6 s cuts off the rest.
  virtual ~RestServer() = default;

  // With the port that was bound.
  virtual const Address& address() const = 0;
};

}  // namespace oncepay
