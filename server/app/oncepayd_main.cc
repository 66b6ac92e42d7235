#include <openssl/crypto.h>

#include <iostream>

#include "absl/status/status_macros.h"
#include "adapters/stripe/check.h"
#include "app/commands.h"
#include "app/process.h"
#include "app/serve.h"
#include "oncepay/command_line.h"

namespace oncepay {
namespace {

absl::Status CheckProcessor(const ProcessorCredentials& stripe) {
  ABSL_RETURN_IF_ERROR(Check({.processor = ProcessorKind::kStripe, .stripe = stripe}));
  SetLogLevel(Level::kWarning);
  return CheckStripe(stripe, std::cout);
}

absl::Status Run(CLI::App& app, const CLI::App& serve, Flags& flags, const Settings& settings,
                 const Commands& commands) {
  CLI::App* command = &ChosenCommand(app);
  ABSL_RETURN_IF_ERROR(flags.Complete(*command, serve));
  if (command->get_name() == "check") return CheckProcessor(settings.stripe);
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
  CLI::App& check =
      *app.add_subcommand("processor", "Try the processor")
           ->require_subcommand(1)
           ->add_subcommand("check", "Make every kind of request in a Stripe test account");
  flags.AddConfigFlag(check);
  flags.AddStripeFlags(check);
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
