#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "api/backend.h"
#include "api/tls.h"
#include "base/address.h"

namespace oncepay {

struct TransportOptions {
  Address listen = {"127.0.0.1", 50051};
  // Without a certificate, plaintext.
  TlsFiles tls;
  absl::Duration keepalive_time = absl::Minutes(1);
  absl::Duration max_connection_age = absl::Minutes(30);
};

// The gRPC server, with health and reflection. It starts as not ready.
class ApiServer {
 public:
  static absl::StatusOr<std::unique_ptr<ApiServer>> Start(const TransportOptions& options,
                                                          const Backend& backend);
  // Takes no more calls, lets those in flight end, and after 6 s cancels the rest.
  virtual ~ApiServer() = default;

  // With the port that was bound.
  virtual const Address& address() const = 0;
  virtual void SetReady(bool ready) = 0;
  // Why no caller can get through, if that is so.
  virtual absl::Status CheckReachable() const = 0;
};

}  // namespace oncepay
