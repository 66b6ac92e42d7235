#include <openssl/crypto.h>

#include <iostream>

#include "absl/status/status_macros.h"
#include "adapters/adyen/check.h"
#include "adapters/stripe/check.h"
#include "app/commands.h"
#include "app/process.h"
#include "app/serve.h"
#include "oncepay/command_line.h"

namespace oncepay {
namespace {

// A stored card, for a processor that has no test tokens.
struct {
  std::string payment_method;
  std::string customer;
} test_card;

absl::Status CheckProcessor(Settings settings) {
  const bool is_adyen =
      settings.processor == ProcessorKind::kAdyen ||
      (settings.processor == ProcessorKind::kNone && !settings.adyen.credentials.api_key.empty());
  settings.processor = is_adyen ? ProcessorKind::kAdyen : ProcessorKind::kStripe;
  ABSL_RETURN_IF_ERROR(Check(settings));
  SetLogLevel(Level::kWarning);
  if (!is_adyen) return CheckStripe(settings.stripe.credentials, std::cout);
  return CheckAdyen(settings.adyen.credentials, test_card.payment_method, test_card.customer,
                    std::cout);
}

absl::Status Run(CLI::App& app, const CLI::App& serve, Flags& flags, const Settings& settings,
                 const Commands& commands) {
  CLI::App* command = &ChosenCommand(app);
  ABSL_RETURN_IF_ERROR(flags.Complete(*command, serve));
  if (command->get_parent()->get_name() == "processor") return CheckProcessor(settings);
  if (settings.database_url.empty())
    return absl::InvalidArgumentError("--database-url, or ONCEPAY_DATABASE_URL, is required");
  if (command != &serve) {
    ABSL_ASSIGN_OR_RETURN(const Database database,
                          FindDatabase(settings.database_url, settings.database_schema));
    Pool pool(database, 2);
    return commands.at(command)(pool);
  }
  ABSL_RETURN_IF_ERROR(Check(settings));
  return Serve(settings, PrepareToServe(settings), [](const Address&, const Address*) {});
}

}  // namespace

}  // namespace oncepay

int main(int argc, char** argv) try {
  // gRPC's threads outlive main, and OpenSSL's cleanup at exit would race with them.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  CLI::App app("Oncepay: a payment service that never charges twice.", "oncepayd");
  app.set_version_flag("--version", ONCEPAY_VERSION);
  app.require_subcommand(1);
  oncepay::Settings settings;
  oncepay::Flags flags(settings);
  CLI::App& serve = *app.add_subcommand("serve", "Serve the API");
  flags.AddDatabaseFlags(serve);
  flags.AddServerFlags(serve);
  const oncepay::Commands commands = oncepay::AddCommands(app, flags, settings);
  CLI::App& check = *app.add_subcommand("processor", "Try the processor")
                         ->require_subcommand(1)
                         ->add_subcommand("check", "Make every kind of request in a test account");
  flags.AddConfigFlag(check);
  flags.AddProcessorFlags(check);
  check
      .add_option("--payment-method", oncepay::test_card.payment_method,
                  "At Adyen: a stored test card")
      ->transform(oncepay::Trim)
      ->needs(check.add_option("--customer", oncepay::test_card.customer, "Its shopper reference")
                  ->transform(oncepay::Trim));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return oncepay::ExitAfter(error, app);
  }
  const absl::Status status = oncepay::Run(app, serve, flags, settings, commands);
  if (status.ok()) return 0;
  std::cerr << "oncepayd: " << status.message() << '\n';
  return absl::IsInvalidArgument(status) ? 2 : 1;
} catch (const std::exception& error) {
  std::cerr << "oncepayd: " << error.what() << '\n';
  return 1;
}
