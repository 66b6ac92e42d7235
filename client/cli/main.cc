#include <langinfo.h>
#include <openssl/crypto.h>
#include <utf8_validity.h>

#include <clocale>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/commands.h"
#include "cli/csv.h"
#include "cli/files.h"
#include "cli/output.h"
#include "oncepay/command_line.h"

namespace oncepay::cli {
namespace {

struct Connection {
  ClientOptions options;
  std::string token_file, ca, cert, key;
  std::string timeout = "30s";
  std::vector<std::string> headers;
  bool tls = false;
  bool plaintext = false;
};

void AddFlags(CLI::App& app, Connection& connection) {
  app.add_option("--address", connection.options.address, "The server")
      ->envname("ONCEPAY_ADDRESS")
      ->capture_default_str();
  app.add_option("--api-key,--token", connection.options.token, "An API key or a JWT")
      ->envname("ONCEPAY_API_KEY");
  app.add_option("--api-key-file", connection.token_file, "A file that holds it")
      ->envname("ONCEPAY_API_KEY_FILE");
  app.add_option("-H,--header", connection.headers, "NAME: VALUE to send with every call")
      ->allow_extra_args(false);
  app.add_flag("--tls", connection.tls, "The default, except on loopback");
  app.add_flag("--plaintext", connection.plaintext, "No TLS");
  app.add_option("--ca", connection.ca, "Trust this CA rather than the system's");
  app.add_option("--client-cert", connection.cert, "For mutual TLS")
      ->needs(app.add_option("--client-key", connection.key, "Its private key"));
  app.add_option("--timeout", connection.timeout, "For a call with its retries")
      ->capture_default_str();
}

absl::StatusOr<std::string> ReadIfNamed(const std::string& path) {
  if (path.empty()) return "";
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

absl::StatusOr<ClientOptions> OptionsFor(const Connection& connection) {
  ClientOptions options = connection.options;
  absl::StripAsciiWhitespace(&options.address);
  if (!absl::ParseDuration(connection.timeout, &options.timeout) ||
      options.timeout <= absl::ZeroDuration())
    return absl::InvalidArgumentError("--timeout must be a duration such as 30s");
  // They may be two users' keys, and a retry as another user would charge again.
  if (!options.token.empty() && !connection.token_file.empty())
    return absl::InvalidArgumentError(
        "both an API key and a file of one are set, as flags or variables; unset one");
  if (options.token.empty()) {
    ABSL_ASSIGN_OR_RETURN(options.token, ReadIfNamed(connection.token_file));
  }
  for (const std::string& header : connection.headers) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(header, absl::MaxSplits(':', 1));
    options.metadata.emplace_back(absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first)),
                                  absl::StripAsciiWhitespace(parts.second));
  }
  const bool tls = connection.tls || !connection.ca.empty() || !connection.cert.empty();
  if (tls && connection.plaintext)
    return absl::InvalidArgumentError("--plaintext excludes the TLS flags");
  if (connection.plaintext) options.credentials = grpc::InsecureChannelCredentials();
  if (!tls) return options;
  grpc::SslCredentialsOptions files;
  ABSL_ASSIGN_OR_RETURN(files.pem_root_certs, ReadIfNamed(connection.ca));
  ABSL_ASSIGN_OR_RETURN(files.pem_cert_chain, ReadIfNamed(connection.cert));
  ABSL_ASSIGN_OR_RETURN(files.pem_private_key, ReadIfNamed(connection.key));
  options.credentials = grpc::SslCredentials(files);
  return options;
}

// The program itself stays in the C locale, so that nothing else changes with the user's.
bool LocaleHasDecimalComma() {
  const locale_t locale = newlocale(LC_NUMERIC_MASK, "", nullptr);
  if (locale == nullptr) return false;
  const bool has_comma = *nl_langinfo_l(RADIXCHAR, locale) == ',';
  freelocale(locale);
  return has_comma;
}

std::string ForShell(const std::string& word) {
  const auto is_plain = [](char next) {
    return absl::ascii_isalnum(next) || next == '-' || next == '_';
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  const std::string reason = ErrorReason(status);
  std::cerr << "oncepay: " << ForTerminal(status.message())
            << (reason.empty() ? "" : " (" + ForTerminal(reason) + ")") << '\n';
  if (const std::optional<Idempotency> again = UnknownOutcome(status)) {
    std::cerr << "The outcome is unknown. Run this again with --key " << ForShell(again->key)
              << " --first-sent "
              << absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", *again->first_sent, absl::UTCTimeZone())
              << '\n';
    return 5;
  }
  if (absl::IsUnauthenticated(status)) std::cerr << "Set ONCEPAY_API_KEY, or see --help.\n";
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 2;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return 3;
    case absl::StatusCode::kNotFound:
      return 4;
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kAborted:
      return 1;
    default:
      return 5;
  }
}

}  // namespace

}  // namespace oncepay::cli

int main(int argc, char** argv) try {
  namespace cli = oncepay::cli;
  // gRPC's threads outlive main, and OpenSSL's cleanup at exit would race with them.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  absl::InitializeLog();
  if (!std::all_of(argv, argv + argc, utf8_range::IsStructurallyValid))
    return cli::Report(absl::InvalidArgumentError("arguments must be UTF-8"));
  CLI::App app("The Oncepay client.", "oncepay");
  app.set_version_flag("--version", ONCEPAY_VERSION);
  app.require_subcommand(1)->fallthrough();
  cli::Connection connection;
  cli::AddFlags(app, connection);
  const CLI::Option* json = app.add_flag("--json", "Print the response as JSON");
  std::string zone = "UTC";
  app.add_option("--time-zone", zone, "Of the dates that you type and of the times in tables")
      ->envname("ONCEPAY_TIME_ZONE")
      ->capture_default_str();
  std::string mark = cli::LocaleHasDecimalComma() ? "comma" : "point";
  app.add_option("--decimal-mark", mark,
                 "Of the CSV that is written: point, or comma with semicolons between cells")
      ->envname("ONCEPAY_DECIMAL_MARK")
      ->capture_default_str();
  const cli::Commands commands = cli::AddCommands(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return oncepay::ExitAfter(error, app);
  }
  const absl::StatusOr<oncepay::Zone> named = oncepay::Zone::Named(zone);
  if (!named.ok()) return cli::Report(named.status());
  cli::time_zone = *named;
  cli::decimal_comma = mark == "," || absl::EqualsIgnoreCase(mark, "comma");
  if (!cli::decimal_comma && mark != "." && !absl::EqualsIgnoreCase(mark, "point"))
    return cli::Report(absl::InvalidArgumentError("--decimal-mark must be point or comma"));
  const CLI::App* chosen = &oncepay::ChosenCommand(app);
  const absl::StatusOr<oncepay::ClientOptions> options = cli::OptionsFor(connection);
  return cli::Report(options.ok()
                         ? commands.at(chosen)(oncepay::Client(*options), json->count() > 0)
                         : options.status());
} catch (const std::exception& error) {
  std::cerr << "oncepay: " << error.what() << '\n';
  return 5;
}
