#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "api/server.h"
#include "auth/jwt_keys.h"
#include "processor/stripe/stripe.h"

namespace oncepay {

// What the flags say. docs/configuration.md describes each.
struct Settings {
  std::string database_url;
  int database_connections = 16;
  bool migrate = false;
  TransportOptions transport;
  std::optional<Address> admin_listen;
  absl::Duration drain_delay;
  int max_user_calls = 1024;

  std::string auth = "api-key";
  std::string user_header = "x-user-id";
  bool behind_proxy = false;
  JwtOptions jwt;

  std::string key_policy = "required";
  absl::Duration key_ttl = absl::Hours(24);
  absl::Duration sweep_interval = absl::Seconds(10);
  std::string default_currency = "JPY";
  int64_t max_amount = 999'999'999'999;

  std::string processor = "none";
  absl::Duration processor_timeout = absl::Seconds(20);
  StripeOptions stripe;

  std::string log_level = "info";
  std::string otlp_endpoint;
  double trace_ratio = 0.01;
};

// Refuses settings that are each well formed, but that cannot be served safely.
absl::Status Check(const Settings& settings);

}  // namespace oncepay
