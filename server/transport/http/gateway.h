#pragma once

#include <string>
#include <vector>

#include "api/handlers.h"
#include "base/thread_pool.h"
#include "transport/http/binding.h"
#include "transport/http/exchange.h"

namespace oncepay {

// The build makes it, with openapi_main.cc.
std::string_view OpenApiDocument();

// Takes HTTP requests to the handlers that gRPC's calls go to. Thread-safe, and does not block.
class Gateway {
 public:
  // An empty `public_url` leaves the OpenAPI document's relative to itself.
  Gateway(std::span<const Handler> methods, const Backend& backend, std::string_view public_url,
          std::vector<WebHandler> web_handlers);

  // Sees that the exchange is ended. Returns whether the request's views are needed until then.
  bool Serve(RestRequest request, Exchange& exchange);

 private:
  class RestCall;
  struct Entry {
    const Handler* handler;
    Binding binding;
  };

  const Backend& backend_;
  // What a proxy takes off the front of each path.
  const std::string public_path_;
  std::vector<Entry> entries_;
  std::vector<WebHandler> web_handlers_;
  ThreadPool large_bodies_;
};

}  // namespace oncepay
