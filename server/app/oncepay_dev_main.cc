#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_replace.h"
#include "app/demo.h"
#include "app/flags.h"
#include "app/process.h"
#include "app/serve.h"
#include "auth/api_key.h"
#include "base/crypto.h"
#include "base/text.h"
#include "local/local_postgres.h"
#include "postgres/migrator.h"

namespace oncepay {
namespace {

namespace fs = std::filesystem;

fs::path DefaultDirectory(bool is_demo) {
  const auto variable = [](const char* name) {
    return fs::path(absl::NullSafeStringView(std::getenv(name)));
  };
  const fs::path data = variable("XDG_DATA_HOME");
  return (data.empty() ? variable("HOME") / ".local/share" : data) / "oncepay" /
         (is_demo ? "demo" : "dev");
}

// The same key at every start, so that a line in the shell's history goes on working.
absl::StatusOr<std::string> SavedApiKey(Pool& pool, const ApiKey& wanted, const fs::path& file) {
  ABSL_ASSIGN_OR_RETURN(const auto keys, ListApiKeys(pool, wanted.user));
  const auto is_like_it = [&](const ApiKey& key) {
    return !key.revoked && key.label == wanted.label;
  };
  if (const auto saved = ReadTextFile(file);
      saved.ok() && !saved->empty() && std::ranges::any_of(keys, is_like_it))
    return *saved;
  ABSL_ASSIGN_OR_RETURN(std::string secret, CreateApiKey(pool, wanted));
  std::ofstream(file) << secret << '\n';
  return secret;
}

absl::StatusOr<std::string> SavedKey(const fs::path& file) {
  if (std::error_code ignored; !fs::exists(file, ignored) || fs::is_empty(file))
    std::ofstream(file) << RandomHex(32) << '\n';
  return ReadTextFile(file);
}

// As it can be typed in the user's shell.
std::string Grpcurl() {
  const absl::StatusOr<fs::path> path = FindTool("grpcurl");
  return path.ok() ? absl::StrCat("'", absl::StrReplaceAll(path->string(), {{"'", "'\\''"}}), "'")
                   : "grpcurl";
}

absl::Status FillOnce(Settings& settings, Pool& pool, const std::string& api_key,
                      const fs::path& directory, bool is_new) {
  const fs::path mark = directory / "demo";
  if (fs::exists(mark)) return absl::OkStatus();
  if (!is_new)
    return absl::FailedPreconditionError(
        absl::StrCat("--demo fills only a new data directory; delete ", directory.string(),
                     ", or pass another --data-dir"));
  std::cerr << "Making a month of payments\n";
  ABSL_RETURN_IF_ERROR(FillDemo(settings, pool, api_key));
  std::ofstream(mark) << "This directory was filled by --demo.\n";
  return absl::OkStatus();
}

absl::Status Run(Settings settings, const fs::path& directory, bool is_demo) {
  if (is_demo && (settings.processor != ProcessorKind::kSandbox || settings.auth != Auth::kApiKey ||
                  !settings.http_listen))
    return absl::InvalidArgumentError("--demo needs the sandbox, API keys and --http-listen");
  ABSL_RETURN_IF_ERROR(Check(settings));
  const absl::Notification& stop = PrepareToServe(settings);
  umask(077);
  fs::create_directories(directory);
  if (flock(open(directory.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("another oncepay-dev is using ", directory.string(),
                     "; stop it, or pass --data-dir and --listen"));
  }
  const bool is_new = !fs::exists(directory / "postgres");
  std::cerr << "Starting PostgreSQL, with its data in " << directory.string() << '\n';
  ABSL_ASSIGN_OR_RETURN(const auto postgres,
                        LocalPostgres::Start({.data = directory / "postgres"}));
  settings.database_url = postgres->url();
  ABSL_ASSIGN_OR_RETURN(const Database database, FindDatabase(settings.database_url));
  ABSL_RETURN_IF_ERROR(Migrate(database).status());
  std::optional<Pool> pool(std::in_place, database, 2);
  ABSL_ASSIGN_OR_RETURN(const std::string secret,
                        SavedApiKey(*pool, {.user = "dev", .label = is_demo ? "Web shop" : ""},
                                    directory / "api-key"));
  ABSL_ASSIGN_OR_RETURN(
      const std::string console_key,
      SavedApiKey(
          *pool,
          {.user = "dev", .label = "Console", .scopes = {kScopeNames.begin(), kScopeNames.end()}},
          directory / "console-key"));
  if (settings.webhooks.signing_keys.empty()) {
    ABSL_ASSIGN_OR_RETURN(settings.webhooks.signing_keys.emplace_back(),
                          SavedKey(directory / "webhook-signing-key"));
  }
  if (settings.secrets_keys.empty()) {
    ABSL_ASSIGN_OR_RETURN(settings.secrets_keys.emplace_back(),
                          SavedKey(directory / "secrets-key"));
  }
  const fs::path config = directory / "oncepayd.conf";
  std::ofstream(config) << "database-url = `" << settings.database_url << "`\nsecrets-key = `"
                        << settings.secrets_keys.front() << "`\n";
  for (const char* loopback : {"127.0.0.0/8", "::1"})
    settings.webhooks.allowed.push_back(IpRange::Parse(loopback).value());
  if (is_demo) {
    ABSL_RETURN_IF_ERROR(FillOnce(settings, *pool, secret, directory, is_new));
  }
  pool.reset();
  return Serve(settings, stop, [&](const Address& address, const Address* http) {
    std::ostringstream text;
    text << "\nOncepay is serving on " << address.ToString() << " with the "
         << NameIn(kProcessorNames, settings.processor) << " processor. Ctrl-C stops it.\n\n"
         << "API key:  " << secret << "\nDatabase: " << settings.database_url
         << "\nConfig:   " << config.string() << " (for oncepayd --config)\n\n"
         << "Paste this in another terminal to create a payment, and again to see it replayed:\n\n"
         << Grpcurl() << " -plaintext -H 'authorization: Bearer " << secret
         << "' -H 'idempotency-key: " << RandomHex(8)
         << R"(' -d '{"amount": 1999, "currency": "USD"}' )" << address.ToString()
         << " payments.v1.PaymentService/CreatePayment\n\n";
    if (http != nullptr) {
      const std::string url =
          (settings.transport.tls.cert.empty() ? "http://" : "https://") + http->ToString();
      text << "Or the same over HTTP:\n\ncurl -i -H 'Authorization: Bearer " << secret
           << "' -H 'Idempotency-Key: " << RandomHex(8)
           << R"(' -d '{"amount": 1999, "currency": "USD"}' )" << url
           << "/v1/payments\n\n"
           // A browser sends no fragment, so the key reaches no log.
           << "Console:  " << url << "/console/#key=" << console_key << "\n\n";
    }
    std::cout << text.str() << std::flush;
  });
}

}  // namespace

}  // namespace oncepay

int main(int argc, char** argv) try {
  // gRPC's threads outlive main, and OpenSSL's cleanup at exit would race with them.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  CLI::App app("Runs Oncepay on a private PostgreSQL, for development.", "oncepay-dev");
  app.set_version_flag("--version", ONCEPAY_VERSION);
  std::string directory = oncepay::DefaultDirectory(false);
  bool is_demo = false;
  app.add_flag("--demo", is_demo, "Fill a data directory of its own with a month of payments");
  app.add_option("--data-dir", directory, "Where the database is kept")->capture_default_str();
  oncepay::Settings settings{.http_listen = oncepay::Address{"127.0.0.1", 8080},
                             .processor = oncepay::ProcessorKind::kSandbox,
                             .processor_sync_interval = absl::Seconds(5),
                             .log_level = oncepay::Level::kWarning};
  oncepay::Flags flags(settings);
  flags.AddConfigFlag(app);
  flags.AddServerFlags(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::Status status = flags.Complete(app, app);
  settings.http_port_may_differ = app.count("--http-listen") == 0;
  if (app.count("--data-dir") == 0) directory = oncepay::DefaultDirectory(is_demo);
  if (status.ok()) status = oncepay::Run(settings, std::filesystem::absolute(directory), is_demo);
  if (status.ok()) return 0;
  std::cerr << "oncepay-dev: " << status.message() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "oncepay-dev: " << error.what() << '\n';
  return 1;
}
