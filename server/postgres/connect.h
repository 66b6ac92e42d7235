#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

struct pg_conn;

namespace oncepay {

struct Connection {
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> raw;
  // Whether a pooler such as PgBouncer stands in between.
  bool pooled = false;
};

// Connects to the first of the URL's hosts that takes writes, or says what was wrong with each.
// Blocks for up to 2 s a host to connect, unless the URL sets connect_timeout, and 2 s to ask.
absl::StatusOr<Connection> ConnectToPrimary(const std::string& url);

}  // namespace oncepay
