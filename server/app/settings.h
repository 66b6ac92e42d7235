#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "adapters/adapter.h"
#include "auth/sign_in.h"
#include "telemetry/log.h"
#include "transport/net/options.h"
#include "webhooks/options.h"

namespace oncepay {

enum class Auth : uint8_t { kApiKey, kTrustedHeader, kJwt, kMtls, kXfcc };
enum class KeyPolicy : uint8_t { kRequired, kOptional };
enum class ProcessorKind : uint8_t { kNone, kSandbox, kStripe, kAdyen };

// How flags spell a choice.
template <typename Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

inline const Names<Auth> kAuthNames = {{"api-key", Auth::kApiKey},
                                       {"trusted-header", Auth::kTrustedHeader},
                                       {"jwt", Auth::kJwt},
                                       {"mtls", Auth::kMtls},
                                       {"xfcc", Auth::kXfcc}};
// Payments store these too.
inline const Names<ProcessorKind> kProcessorNames = {{"none", ProcessorKind::kNone},
                                                     {"sandbox", ProcessorKind::kSandbox},
                                                     {"stripe", ProcessorKind::kStripe},
                                                     {"adyen", ProcessorKind::kAdyen}};

template <typename Enum>
const std::string& NameIn(const Names<Enum>& names, Enum value) {
  return std::ranges::find(names, value, &Names<Enum>::value_type::second)->first;
}

// One processor's flags.
struct ProcessorFlags {
  // With what their files hold now.
  absl::StatusOr<ProcessorCredentials> Read() const;

  ProcessorCredentials credentials;
  // Where its secrets came from, if they are to be read again.
  std::string api_key_file;
  std::string webhook_secrets_file;
  std::string report_key_file;
};

// What the flags say. docs/configuration.md describes each.
struct Settings {
  std::string database_url;
  std::string database_schema;
  int database_connections = 16;
  bool migrate = false;
  TransportOptions transport;
  std::optional<Address> http_listen;
  // For oncepay-dev's default, which gives way to a free port.
  bool http_port_may_differ = false;
  std::string public_url;
  std::optional<Address> admin_listen;
  absl::Duration drain_delay;
  int max_user_calls = 1024;

  Auth auth = Auth::kApiKey;
  std::vector<std::string> allowed_users;
  std::string user_header = "x-user-id";
  bool behind_proxy = false;
  JwtOptions jwt;
  SignInOptions sign_in;

  KeyPolicy key_policy = KeyPolicy::kRequired;
  absl::Duration key_ttl = absl::Hours(24);
  absl::Duration sweep_interval = absl::Seconds(10);
  absl::Duration event_retention = absl::InfiniteDuration();
  std::optional<std::string> default_currency;
  int64_t max_amount = 999'999'999'999;

  ProcessorKind processor = ProcessorKind::kNone;
  absl::Duration processor_timeout = absl::Seconds(20);
  // Absent: the processor's documented limits.
  std::optional<int> processor_rate;
  absl::Duration processor_sync_interval = absl::Minutes(5);
  absl::Duration action_timeout = absl::Minutes(30);
  absl::Duration charge_timeout = absl::Minutes(10);
  absl::Duration background_charge_timeout = absl::Hours(24);
  absl::Duration failover_after = absl::Seconds(10);
  bool sandbox_reports_later = false;
  ProcessorFlags stripe{{"https://api.stripe.com"}};
  ProcessorFlags adyen;
  std::vector<std::string> secrets_keys;

  WebhookOptions webhooks;

  Level log_level = Level::kInfo;
  std::string otlp_endpoint;
  double trace_ratio = 0.01;
};

// Words with commas or white space between.
std::vector<std::string> ListIn(const std::string& text);

// Refuses settings that are each well formed, but that cannot be served safely.
absl::Status Check(const Settings& settings);

}  // namespace oncepay
