#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "api/handlers.h"
#include "transport/net/options.h"

namespace oncepay {

// The gRPC server, with health and reflection. It starts as not ready.
class RpcServer {
 public:
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const TransportOptions& options,
                                                          const Handlers& handlers,
                                                          const Backend& backend);
  // Takes no more calls, lets those in flight end, and after 6 s cancels the rest.
  virtual ~RpcServer() = default;

  // With the port that was bound.
  virtual const Address& address() const = 0;
  virtual void SetReady(bool ready) = 0;
  // Why no caller can get through, if that is so.
  virtual absl::Status CheckReachable() const = 0;
};

}  // namespace oncepay
