#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace oncepay {

// Where to listen. Port 0 asks for any free port.
struct Address {
  std::string host;  // An IPv6 address has no brackets here.
  int port = 0;

  // Reads `host:port`, `[::1]:port`, or `:port` for every interface.
  static absl::StatusOr<Address> Parse(std::string_view text);
  bool IsLoopback() const;
  bool IsAny() const { return host == "0.0.0.0" || host == "::"; }
  std::string ToString() const;
};

}  // namespace oncepay
