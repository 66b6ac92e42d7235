#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/periodic.h"

namespace oncepay {

// The paths of PEM files, or their contents.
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
  // Gets the contents whenever they change. After an error it must still have the last ones.
  using Install = std::function<absl::Status(const TlsFiles& pem)>;

  static absl::StatusOr<std::unique_ptr<Tls>> Watch(const TlsFiles& files, Install install);

  // Fails once the certificate in use has expired.
  absl::Status CheckCurrent() const;

 private:
  Tls(TlsFiles files, Install install) : files_(std::move(files)), install_(std::move(install)) {}
  absl::Status Reload();

  const TlsFiles files_;
  const Install install_;
  std::string installed_;
  std::atomic<int64_t> expiry_ = 0;
  std::optional<Periodic> thread_;
};

}  // namespace oncepay
