#pragma once

#include "absl/time/time.h"
#include "base/address.h"
#include "transport/net/tls.h"

namespace oncepay {

struct TransportOptions {
  Address listen = {"127.0.0.1", 50051};
  // Without a certificate, plaintext.
  TlsFiles tls;
  absl::Duration keepalive_time = absl::Minutes(1);
  absl::Duration max_connection_age = absl::Minutes(30);
};

}  // namespace oncepay
