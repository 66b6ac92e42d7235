#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "app/settings.h"

namespace oncepay {

// The group of those that AddCredentialFlags adds.
inline constexpr const char* kCredentialFlags = "CREDENTIALS";

// Fills Settings from flags, then from ONCEPAY_* variables, then from a config file.
class Flags {
 public:
  explicit Flags(Settings& settings) : settings_(settings) {}

  void AddConfigFlag(CLI::App& command);
  // With the config flag.
  void AddDatabaseFlags(CLI::App& command);
  // Those of each processor, and its secrets.
  void AddCredentialFlags(CLI::App& command);
  void AddSecretsKeyFlags(CLI::App& command);
  // Those and the rest that it takes to call a processor.
  void AddProcessorFlags(CLI::App& command);
  void AddSigningKeyFlags(CLI::App& command);
  void AddServerFlags(CLI::App& command);
  // Call after parsing. `serve` has every flag; `command` may have fewer, or others. A flag that is
  // not `configurable` is taken from the command line alone.
  absl::Status Complete(CLI::App& command, const CLI::App& serve);

 private:
  absl::Status ReadSecrets();

  Settings& settings_;
  std::string config_file_;
  std::string database_url_file_;
  std::string stripe_webhook_secrets_;
  std::string adyen_hmac_keys_;
  std::vector<std::string> secrets_key_files_;
  std::vector<std::string> webhook_signing_key_files_;
};

// For CLI::Option::transform.
std::string Trim(const std::string& text);
// CLI11 would read 010 as octal.
std::string Decimal(std::string text);

CLI::Option* AddDuration(CLI::App& command, const std::string& name, absl::Duration& value,
                         absl::Duration least, absl::Duration most, const std::string& help);

}  // namespace oncepay
