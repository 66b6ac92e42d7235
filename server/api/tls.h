#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ServerCredentials;
}

namespace oncepay {

// Paths of PEM files.
struct TlsFiles {
  std::string cert;
  std::string key;
  // With this, clients must show a certificate that it has signed.
  std::string client_ca;
};

// Reads the files again every second, and takes them only if a handshake could succeed with them.
// gRPC's own watcher would drop a working pair for one that does not match.
class Tls {
 public:
  static absl::StatusOr<std::unique_ptr<Tls>> Load(const TlsFiles& files);
  virtual ~Tls() = default;

  virtual absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials() const = 0;
  // Fails once the certificate in use has expired.
  virtual absl::Status CheckCurrent() const = 0;
};

}  // namespace oncepay
