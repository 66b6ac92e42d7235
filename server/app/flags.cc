#include "app/flags.h"

#include <map>
#include <sstream>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/text.h"

namespace oncepay {
namespace {

template <typename Enum>
void AddChoice(CLI::App& command, const std::string& name, Enum& value, const Names<Enum>& names,
               const std::string& help) {
  const std::map<std::string, Enum> choices(names.begin(), names.end());
  command
      .add_option_function<std::string>(
          name, [choices, &value](const std::string& text) { value = choices.at(text); }, help)
      ->default_str(NameIn(names, value))
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

template <typename Target>
CLI::Option* AddAddress(CLI::App& command, const std::string& name, Target& value,
                        const std::string& help) {
  const auto set = [name, &value](const std::string& text) {
    if constexpr (!std::is_same_v<Target, Address>) {
      if (text.empty() || absl::AsciiStrToLower(text) == "off") return value.reset();
    }
    const absl::StatusOr<Address> address = Address::Parse(text);
    if (!address.ok()) throw CLI::ValidationError(name, std::string(address.status().message()));
    value = *address;
  };
  return command.add_option_function<std::string>(name, set, help)->type_name("HOST:PORT");
}

std::string VariableFor(std::string_view flag) {
  return "ONCEPAY_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

// Abseil knows no days.
bool ReadDuration(std::string text, absl::Duration& value) {
  text = absl::AsciiStrToLower(absl::StrReplaceAll(text, {{" ", ""}}));
  if (uint32_t days = 0;
      text.ends_with('d') && absl::SimpleAtoi(text.substr(0, text.size() - 1), &days))
    text = absl::StrCat(int64_t{days} * 24, "h");
  return absl::ParseDuration(text == "off" ? "inf" : text, &value);
}

// Each of its values counts, and is taken whole.
bool Repeats(const CLI::Option& option) {
  return option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
}

// The values by flag name.
using Config = std::map<std::string, std::vector<std::string>>;

absl::StatusOr<Config> ReadConfig(const std::string& path, const CLI::App& serve) {
  Config values;
  if (path.empty()) return values;
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  std::istringstream lines(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}));
  CLI::ConfigTOML format;
  // A list is one value with commas, and connection strings have spaces, commas and brackets.
  format.arrayBounds('\1', '\2');
  for (const CLI::ConfigItem& item : format.from_config(lines)) {
    if (item.name == "++" || item.name == "--") continue;  // The bounds of a [section].
    const std::string name = absl::AsciiStrToLower(absl::StrReplaceAll(item.name, {{"_", "-"}}));
    const CLI::Option* option = serve.get_option_no_throw("--" + name);
    if (option == nullptr) {
      // A line that is not NAME = VALUE may be a secret.
      const bool is_name =
          name.size() < 32 &&
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos;
      return absl::InvalidArgumentError(absl::StrCat(
          path, " has ",
          is_name ? "the unknown setting " + name : "a line that is not NAME = VALUE"));
    }
    std::vector<std::string>& given = values[name];
    // CLI11 puts %% between the values of an entry that repeats.
    std::ranges::remove_copy(item.inputs, std::back_inserter(given), "%%");
    if (item.inputs.empty()) given.emplace_back();
    if (given.size() > 1 && !Repeats(*option))
      return absl::InvalidArgumentError(absl::StrCat(path, " sets ", name, " more than once"));
  }
  return values;
}

absl::Status CheckOnlyOne(std::string_view flag, bool has_value, bool has_file) {
  if (!has_value || !has_file) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("set only one of ", flag, " and ", flag, "-file"));
}

void AddKeys(CLI::App& command, const std::string& name, std::vector<std::string>& keys,
             std::vector<std::string>& files, const char* help) {
  for (CLI::Option* option :
       {command.add_option(name, keys, help),
        command.add_option(name + "-file", files, "A file that holds one. May repeat")
            ->delimiter(',')})
    option->allow_extra_args(false)->take_all()->transform(Trim)->default_str("");
}

absl::Status ReadKeys(std::string_view flag, std::vector<std::string>& keys,
                      std::vector<std::string> files) {
  std::erase(keys, "");
  std::erase(files, "");
  ABSL_RETURN_IF_ERROR(CheckOnlyOne(flag, !keys.empty(), !files.empty()));
  for (const std::string& file : files) {
    ABSL_ASSIGN_OR_RETURN(keys.emplace_back(), ReadTextFile(file));
  }
  return absl::OkStatus();
}

absl::Status ReadCredentials(const std::string& prefix, const char* secret,
                             const std::string& secrets, ProcessorFlags& flags) {
  ProcessorCredentials& given = flags.credentials;
  given.webhook_secrets = ListIn(secrets);
  ABSL_RETURN_IF_ERROR(
      CheckOnlyOne(prefix + "api-key", !given.api_key.empty(), !flags.api_key_file.empty()));
  ABSL_RETURN_IF_ERROR(CheckOnlyOne(prefix + "report-key", !given.report_key.empty(),
                                    !flags.report_key_file.empty()));
  ABSL_RETURN_IF_ERROR(CheckOnlyOne(prefix + secret, !given.webhook_secrets.empty(),
                                    !flags.webhook_secrets_file.empty()));
  ABSL_ASSIGN_OR_RETURN(given, flags.Read());
  return absl::OkStatus();
}

}  // namespace

std::string Trim(const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); }

std::string Decimal(std::string text) {
  while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
  return text;
}

CLI::Option* AddDuration(CLI::App& command, const std::string& name, absl::Duration& value,
                         absl::Duration least, absl::Duration most, const std::string& help) {
  const auto shown = [](absl::Duration duration) {
    return duration == absl::InfiniteDuration() ? "off" : absl::FormatDuration(duration);
  };
  const auto set = [=, &value](const std::string& text) {
    if (ReadDuration(text, value) && value >= least && value <= most) return;
    throw CLI::ValidationError(
        name, absl::StrCat("must be a duration such as 2s, 90m or 30d, from ", shown(least), " to ",
                           shown(most)));
  };
  return command.add_option_function<std::string>(name, set, help)
      ->type_name("DURATION")
      ->default_str(shown(value));
}

void Flags::AddConfigFlag(CLI::App& command) {
  command.add_option("--config", config_file_, "A file of NAME = VALUE lines");
}

void Flags::AddDatabaseFlags(CLI::App& command) {
  AddConfigFlag(command);
  command.add_option("--database-url", settings_.database_url, "A libpq connection string");
  command.add_option("--database-url-file", database_url_file_, "A file that holds it");
  command
      .add_option("--database-schema", settings_.database_schema,
                  "The schema of the tables, in place of the search path")
      ->transform(Trim);
}

void Flags::AddCredentialFlags(CLI::App& command) {
  ProcessorFlags& stripe = settings_.stripe;
  ProcessorFlags& adyen = settings_.adyen;
  const auto add = [&](const char* name, std::string& value, const char* help) {
    return command.add_option(name, value, help)->transform(Trim)->group(kCredentialFlags);
  };
  add("--stripe-api-key", stripe.credentials.api_key, "Stripe's secret key");
  add("--stripe-api-key-file", stripe.api_key_file, "A file that holds it");
  add("--stripe-url", stripe.credentials.url, "The base URL of Stripe's API");
  add("--stripe-webhook-secret", stripe_webhook_secrets_,
      "Accept webhooks that Stripe has signed with this. May repeat")
      ->join();
  add("--stripe-webhook-secret-file", stripe.webhook_secrets_file,
      "A file that holds them, one a line");
  add("--adyen-api-key", adyen.credentials.api_key, "Adyen's API key");
  add("--adyen-api-key-file", adyen.api_key_file, "A file that holds it");
  add("--adyen-merchant-account", adyen.credentials.merchant_account,
      "The merchant account's name");
  add("--adyen-url", adyen.credentials.url,
      "The base URL of Adyen's Checkout API, with its version");
  add("--adyen-hmac-key", adyen_hmac_keys_,
      "Accept webhooks that Adyen has signed with this. May repeat")
      ->join();
  add("--adyen-hmac-key-file", adyen.webhook_secrets_file, "A file that holds them, one a line");
  add("--adyen-report-key", adyen.credentials.report_key,
      "An API key that may download reports, for reconciliation");
  add("--adyen-report-key-file", adyen.report_key_file, "A file that holds it");
}

void Flags::AddProcessorFlags(CLI::App& command) {
  AddChoice(command, "--processor", settings_.processor, kProcessorNames, "Who moves the money");
  AddDuration(command, "--processor-timeout", settings_.processor_timeout, absl::Milliseconds(100),
              absl::Seconds(300), "The longest that one try may take");
  command
      .add_option("--processor-rate", settings_.processor_rate,
                  "Requests a second from all replicas together, in place of the processor's "
                  "documented limits")
      ->check(CLI::Range(1, 1'000'000))
      ->transform(Decimal);
  AddCredentialFlags(command);
}

void Flags::AddSigningKeyFlags(CLI::App& command) {
  AddKeys(command, "--webhook-signing-key", settings_.webhooks.signing_keys,
          webhook_signing_key_files_,
          "What endpoints' secrets derive from: 32 characters or more. May repeat, and new secrets "
          "derive from the first");
}

void Flags::AddSecretsKeyFlags(CLI::App& command) {
  AddKeys(command, "--secrets-key", settings_.secrets_keys, secrets_key_files_,
          "What added accounts' credentials are sealed under: 32 characters or more. May repeat, "
          "and the first seals");
}

void Flags::AddServerFlags(CLI::App& command) {
  using absl::Hours, absl::Milliseconds, absl::Seconds;
  Settings& s = settings_;
  command.option_defaults()->always_capture_default();
  command
      .add_option("--database-connections", s.database_connections,
                  "The most that calls and background work use")
      ->check(CLI::Range(4, 256));
  command.add_flag("--migrate", s.migrate, "Migrate before serving");
  AddAddress(command, "--listen", s.transport.listen, "Where to serve gRPC")
      ->default_str(s.transport.listen.ToString());
  AddAddress(command, "--http-listen", s.http_listen, "Where to serve HTTP and JSON")
      ->default_str(s.http_listen ? s.http_listen->ToString() : "off");
  command.add_option("--public-url", s.public_url, "The URL by which the outside reaches that");
  AddAddress(command, "--admin-listen", s.admin_listen,
             "Where to serve /metrics, /livez and /readyz");
  command.add_option("--tls-cert", s.transport.tls.cert, "The server's certificate chain, in PEM");
  command.add_option("--tls-key", s.transport.tls.key, "Its private key");
  command.add_option("--tls-client-ca", s.transport.tls.client_ca,
                     "Require client certificates from this CA");
  AddDuration(command, "--keepalive-time", s.transport.keepalive_time, Seconds(1), Hours(24),
              "Ping a connection that has been silent this long");
  AddDuration(command, "--max-connection-age", s.transport.max_connection_age, Seconds(1),
              Hours(500), "Ask clients to reconnect, so that load spreads");
  AddDuration(command, "--drain-delay", s.drain_delay, Seconds(0), Seconds(60),
              "After SIGTERM, go on serving this long while not ready");
  command.add_option("--max-user-calls", s.max_user_calls, "Calls in flight for one user")
      ->check(CLI::Range(size_t{1}, limits::kCalls));

  AddChoice(command, "--auth", s.auth, kAuthNames, "How a call names its user");
  command.add_option_function<std::string>(
      "--allowed-users",
      [&s](const std::string& text) {
        s.allowed_users = ListIn(text);
        // An unset shell variable must not let everybody in.
        if (s.allowed_users.empty()) throw CLI::ValidationError("--allowed-users", "is empty");
      },
      "Only these may call. Separate them with commas; a final * matches any ending");
  command.add_option("--user-header", s.user_header, "The header for trusted-header");
  command.add_flag("--behind-proxy", s.behind_proxy,
                   "Only a proxy can reach the API's ports, so its headers can be believed");
  command.add_option("--jwt-jwks", s.jwt.jwks, "The file or URL of the signing keys");
  command.add_option("--jwt-jwks-ca", s.jwt.jwks_ca, "Trust this CA, alone, for that URL");
  command.add_option("--jwt-issuer", s.jwt.issuer, "The required iss");
  command.add_option("--jwt-audience", s.jwt.audience, "The required aud");
  command.add_option("--jwt-user-claim", s.jwt.user_claim, "The claim that names the user");
  command.add_option("--jwt-scope-claim", s.jwt.scope_claim,
                     "The claim that lists a token's scopes. Without it, every token has all");

  command.add_option("--console-issuer", s.sign_in.issuer,
                     "The OpenID Connect provider at which the staff sign in");
  command.add_option("--console-client-id", s.sign_in.client_id, "The console's client there");

  AddChoice(command, "--key-policy", s.key_policy,
            {{"required", KeyPolicy::kRequired}, {"optional", KeyPolicy::kOptional}},
            "Whether a mutation needs an idempotency key");
  AddDuration(command, "--key-ttl", s.key_ttl, Seconds(1), Hours(87600), "How long a key lives");
  AddDuration(command, "--sweep-interval", s.sweep_interval, Milliseconds(1), Hours(24),
              "How often to look for expired keys and old events");
  AddDuration(command, "--event-retention", s.event_retention, Seconds(1), absl::InfiniteDuration(),
              "Delete events that are older");
  command
      .add_option_function<std::string>(
          "--default-currency",
          [&s](const std::string& code) { s.default_currency = absl::AsciiStrToUpper(code); },
          "For a create that names none. Empty: callers must always name one")
      ->expected(0, 1)
      ->default_str("");
  command.add_option("--max-amount", s.max_amount, "In minor units")
      ->check(CLI::Range(int64_t{1}, INT64_MAX));

  AddProcessorFlags(command);
  AddDuration(command, "--processor-sync-interval", s.processor_sync_interval, Milliseconds(100),
              Hours(24), "How often to fetch the processor's changes, and to reconcile");
  AddDuration(command, "--action-timeout", s.action_timeout, Milliseconds(100), Hours(168),
              "How long a payer has to authenticate, or to pay on a hosted page");
  AddChoice(command, "--sandbox-reports", s.sandbox_reports_later,
            {{"now", false}, {"later", true}},
            "With later, the sandbox cannot be read, and reports late, twice and out of order");
  AddDuration(command, "--charge-timeout", s.charge_timeout, Milliseconds(100), Hours(720),
              "A charge that cannot be made this soon is not made");
  AddDuration(command, "--background-charge-timeout", s.background_charge_timeout,
              Milliseconds(100), Hours(720), "The same, for off_session and for a batch's items");
  AddDuration(command, "--failover-after", s.failover_after, Milliseconds(100), Hours(720),
              "Try a payment's next fallback once an attempt has had no answer for this long");

  command
      .add_option_function<std::string>(
          "--webhook-allow",
          [&s](const std::string& text) {
            for (const std::string& entry : ListIn(text)) {
              const std::optional<IpRange> range = IpRange::Parse(entry);
              if (!range)
                throw CLI::ValidationError("--webhook-allow", "must be ranges such as 10.0.0.0/8");
              s.webhooks.allowed.push_back(*range);
            }
          },
          "Also send webhooks to this private range, over HTTP too. May repeat")
      ->type_name("CIDR");
  command.add_option("--webhook-ca", s.webhooks.ca_file, "Trust these CAs, alone, for webhooks");

  AddChoice(command, "--log-level", s.log_level,
            {{"debug", Level::kDebug},
             {"info", Level::kInfo},
             {"warning", Level::kWarning},
             {"error", Level::kError}},
            "At debug, every call is logged");
  command.add_option("--otlp-endpoint", s.otlp_endpoint, "Export traces to this OTLP/HTTP URL");
  command
      .add_option("--trace-ratio", s.trace_ratio,
                  "The share to trace of calls that have no traceparent")
      ->check(CLI::Range(0.0, 1.0));
  for (const char* name : {"--database-connections", "--max-user-calls", "--max-amount"})
    command.get_option(name)->transform(Decimal);
  for (CLI::Option* option : command.get_options())
    option->transform(Trim)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  for (const char* name :
       {"--allowed-users", "--webhook-allow", "--stripe-webhook-secret", "--adyen-hmac-key"})
    command.get_option(name)->join();
  AddSigningKeyFlags(command);
  AddSecretsKeyFlags(command);
  command.footer(
      "Each flag is also a variable, such as ONCEPAY_KEY_TTL, and an entry of --config.");
}

absl::Status Flags::ReadSecrets() {
  Settings& s = settings_;
  ABSL_RETURN_IF_ERROR(
      CheckOnlyOne("--database-url", !s.database_url.empty(), !database_url_file_.empty()));
  if (!database_url_file_.empty()) {
    ABSL_ASSIGN_OR_RETURN(s.database_url, ReadTextFile(database_url_file_));
  }
  ABSL_RETURN_IF_ERROR(
      ReadCredentials("--stripe-", "webhook-secret", stripe_webhook_secrets_, s.stripe));
  ABSL_RETURN_IF_ERROR(ReadCredentials("--adyen-", "hmac-key", adyen_hmac_keys_, s.adyen));
  ABSL_RETURN_IF_ERROR(ReadKeys("--secrets-key", s.secrets_keys, secrets_key_files_));
  return ReadKeys("--webhook-signing-key", s.webhooks.signing_keys, webhook_signing_key_files_);
}

// CLI11 would let the file beat the environment, and would skip a variable with a bad value.
absl::Status Flags::Complete(CLI::App& command, const CLI::App& serve) {
  if (config_file_.empty()) config_file_ = absl::NullSafeStringView(std::getenv("ONCEPAY_CONFIG"));
  ABSL_ASSIGN_OR_RETURN(const auto config, ReadConfig(config_file_, serve));
  for (CLI::Option* option : command.get_options()) {
    const std::string& name = option->get_single_name();
    if (option->count() > 0 || !option->get_configurable() || name == "help" ||
        serve.get_option_no_throw("--" + name) == nullptr)
      continue;
    const char* variable = std::getenv(VariableFor(name).c_str());
    if (variable == nullptr && !config.contains(name)) continue;
    try {
      for (const std::string& value :
           variable != nullptr ? std::vector<std::string>{variable} : config.at(name))
        option->add_result(Trim(value));
      option->run_callback();
    } catch (const CLI::Error& error) {
      return absl::InvalidArgumentError(absl::StrCat(
          error.what(), " (from ", variable != nullptr ? VariableFor(name) : config_file_, ")"));
    }
  }
  ABSL_RETURN_IF_ERROR(ReadSecrets());
  while (settings_.public_url.ends_with('/')) settings_.public_url.pop_back();
  absl::AsciiStrToLower(&settings_.user_header);
  if (absl::EqualsIgnoreCase(settings_.jwt.scope_claim, "off")) settings_.jwt.scope_claim.clear();
  // No time of the database lies further back.
  if (settings_.event_retention > absl::Hours(1000 * 365 * 24))
    settings_.event_retention = absl::InfiniteDuration();
  return absl::OkStatus();
}

}  // namespace oncepay
