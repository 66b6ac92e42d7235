#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "base/address.h"

namespace oncepay {

// Serves /metrics, /livez and /readyz over HTTP until destroyed.
class AdminServer {
 public:
  static absl::StatusOr<std::unique_ptr<AdminServer>> Start(Address address,
                                                            std::function<absl::Status()> ready);
  virtual ~AdminServer() = default;

  // With the port that was bound.
  virtual const Address& address() const = 0;
};

}  // namespace oncepay
