#pragma once

#include <string>
#include <vector>

#include "api/handlers.h"
#include "base/thread_pool.h"
#include "rest/exchange.h"
#include "rest/route.h"

namespace oncepay {

// The build makes it, with openapi_main.cc.
std::string_view OpenApiDocument();

// Takes HTTP requests to the handlers that gRPC's calls go to. Thread-safe, and does not block.
class Gateway {
 public:
  // An empty `public_url` leaves the OpenAPI document's relative to itself.
  Gateway(const Handlers& handlers, const Backend& backend, std::string_view public_url,
          std::vector<Page> pages);

  // Sees that the exchange is ended. Returns whether the request's views are needed until then.
  bool Serve(RestRequest request, Exchange& exchange);

 private:
  class RestCall;
  struct Entry {
    const Handler* handler;
    Route route;
  };

  const Backend& backend_;
  // What a proxy takes off the front of each path.
  const std::string public_path_;
  std::vector<Entry> entries_;
  std::vector<Page> pages_;
  ThreadPool large_bodies_{1};
};

}  // namespace oncepay
