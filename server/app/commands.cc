#include "app/commands.h"

#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "auth/api_key.h"
#include "base/timestamps.h"
#include "oncepay/currency.h"
#include "postgres/migrator.h"
#include "processor/backlog.h"
#include "processor/discrepancies.h"

namespace oncepay {
namespace {

// Tab-separated. A user's id is text that a terminal must not obey.
void PrintRow(const std::vector<std::string>& cells) {
  std::cout << absl::StrJoin(cells, "\t", [](std::string* out, const std::string& cell) {
    *out += absl::Utf8SafeCEscape(cell);
  }) << '\n';
}

std::string ToSecond(absl::Time time) {
  return ToRfc3339(absl::FromUnixSeconds(absl::ToUnixSeconds(time)));
}

struct Arguments {
  std::string user;
  std::string id;
  std::string note;
  absl::Duration older_than;
  Outcome outcome{};
  bool partial_is_confirmed = false;
  bool citus = false;
};

absl::Status PrintKeys(Pool& pool, const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const auto keys, ListApiKeys(pool, arguments.user));
  PrintRow({"ID", "USER", "CREATED", "STATE"});
  for (const ApiKey& key : keys)
    PrintRow({key.id, key.user, ToSecond(key.create_time), key.revoked ? "revoked" : "active"});
  return absl::OkStatus();
}

absl::Status CreateKey(Pool& pool, const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::string secret, CreateApiKey(pool, arguments.user));
  std::cout << secret << '\n' << std::flush;
  return std::cout
             ? absl::OkStatus()
             : absl::DataLossError("the key was created, but its secret could not be written");
}

absl::Status RevokeKeys(Pool& pool, const Arguments& arguments) {
  if (arguments.id.empty() == arguments.user.empty())
    return absl::InvalidArgumentError("give either a key's id or secret, or --user");
  ABSL_ASSIGN_OR_RETURN(const size_t count, RevokeApiKeys(pool, arguments.id, arguments.user));
  if (count == 0) return absl::NotFoundError("there is no such key; see `oncepayd keys list`");
  std::cerr << "Keys revoked: " << count << ". Every replica refuses them within 3 s.\n";
  return absl::OkStatus();
}

absl::Status PrintOperations(Pool& pool, const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const auto works, ListOwedWork(pool, arguments.older_than));
  PrintRow({"ID", "KIND", "RESOURCE", "USER", "AMOUNT", "PROCESSOR", "REFERENCE", "CREATED",
            "ATTEMPTS", "NEXT", "LAST_ERROR", "MONEY"});
  for (const OwedWork& work : works) {
    const Operation& operation = work.operation;
    PrintRow({operation.id, work.kind, operation.resource_id, operation.user,
              absl::StrCat(operation.amount), work.processor, operation.reference,
              ToSecond(work.create_time), absl::StrCat(operation.lease),
              work.being_sent ? "sending" : ToSecond(work.due_time), work.last_error,
              FormatMoney(operation.amount, operation.payment.currency())});
  }
  if (works.size() == kMostListedOperations)
    std::cerr << "Only the oldest " << works.size() << " are shown.\n";
  return absl::OkStatus();
}

absl::Status ResolveOperation(Pool& pool, const Arguments& arguments) {
  Outcome outcome = arguments.outcome;
  absl::StripAsciiWhitespace(&outcome.processor_reference);
  ABSL_ASSIGN_OR_RETURN(const std::string result,
                        Resolve(pool, arguments.id, outcome, arguments.partial_is_confirmed));
  std::cout << result << '\n';
  return absl::OkStatus();
}

absl::Status PrintDiscrepancies(Pool& pool, const Arguments& /*arguments*/) {
  ABSL_ASSIGN_OR_RETURN(const auto open, ListOpenDiscrepancies(pool));
  PrintRow({"ID", "KIND", "FOUND", "USER", "PAYMENT", "MONEY", "PROCESSOR", "REFERENCE"});
  for (const StoredDiscrepancy& one : open) {
    PrintRow({one.id, one.found.kind, ToSecond(one.create_time), one.user, one.payment_id,
              one.currency.empty() ? "" : FormatMoney(one.found.amount, one.currency),
              one.processor, one.found.processor_reference});
  }
  if (open.size() == kMostListedDiscrepancies)
    std::cerr << "Only the oldest " << open.size() << " are shown.\n";
  return absl::OkStatus();
}

}  // namespace

Commands AddCommands(CLI::App& app, Flags& flags) {
  static Arguments arguments;
  Commands commands;
  const auto add = [&](CLI::App* parent, const char* name, const char* help, auto run) {
    CLI::App* command = parent->add_subcommand(name, help);
    flags.AddDatabaseFlags(*command);
    commands[command] = [run, needs_schema = parent != &app](Pool& pool) -> absl::Status {
      absl::StripAsciiWhitespace(&arguments.id);
      absl::StripAsciiWhitespace(&arguments.user);
      if (needs_schema) {
        ABSL_RETURN_IF_ERROR(CheckSchema(pool));
      }
      return run(pool, arguments);
    };
    return command;
  };

  add(&app, "migrate", "Bring the database's schema up to date",
      [](Pool& pool, const Arguments& given) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const int count, Migrate(pool.database()));
        if (given.citus) {
          ABSL_RETURN_IF_ERROR(Distribute(pool));
        }
        std::cerr << "Migrations applied: " << count << ". The schema is up to date.\n";
        return absl::OkStatus();
      })
      ->add_flag("--citus", arguments.citus, "Also distribute the tables over a Citus cluster");

  CLI::App* keys = app.add_subcommand("keys", "Manage API keys")->require_subcommand(1);
  add(keys, "create", "Print a new key's secret", CreateKey)
      ->add_option("--user", arguments.user, "Whose key it is")
      ->required();
  add(keys, "list", "List keys, without their secrets", PrintKeys)
      ->add_option("--user", arguments.user, "Only this user's");
  CLI::App* revoke = add(keys, "revoke", "Revoke one key, or all of a user's", RevokeKeys);
  revoke->add_option("key,--id", arguments.id, "The key's id or secret");
  revoke->add_option("--user", arguments.user, "Every key of this user");

  CLI::App* operations = app.add_subcommand("operations", "Manage work that is owed to processors")
                             ->require_subcommand(1);
  AddDuration(*add(operations, "list", "List it, oldest first", PrintOperations), "--older-than",
              arguments.older_than, absl::ZeroDuration(), absl::Hours(87600),
              "Leave out newer work");
  CLI::App* retry =
      add(operations, "retry", "End an operation's backoff",
          [](Pool& pool, const Arguments& given) { return RetryNow(pool, given.id); });
  CLI::App* resolve =
      add(operations, "resolve", "Record an outcome that you have read at the processor",
          ResolveOperation);
  for (CLI::App* command : {retry, resolve})
    command->add_option("id", arguments.id, "The id of the operation, or of its payment or refund")
        ->required();
  static const std::map<std::string, Outcome::State> states = {
      {"succeeded", Outcome::State::kSucceeded},
      {"authorized", Outcome::State::kAuthorized},
      {"failed", Outcome::State::kFailed},
      {"canceled", Outcome::State::kCanceled}};
  resolve
      ->add_option_function<std::string>(
          "--as", [](const std::string& name) { arguments.outcome.state = states.at(name); },
          "What the payment or refund now is")
      ->required()
      ->transform(CLI::IsMember(states, CLI::ignore_case));
  resolve
      ->add_option_function<std::string>(
          "--captured-amount",
          [](const std::string& text) {
            if (int64_t& amount = arguments.outcome.captured_amount;
                !absl::SimpleAtoi(text, &amount) || amount <= 0)
              throw CLI::ValidationError("--captured-amount",
                                         "must be a positive number of minor units");
          },
          "In minor units: 4200 is 42.00 EUR. Give it only if less was taken than was asked for")
      ->type_name("MINOR_UNITS");
  resolve->add_flag("--confirm-partial", arguments.partial_is_confirmed,
                    "Confirm that --captured-amount is less on purpose");
  resolve->add_option("--failure-code", arguments.outcome.failure_code, "Shown to the caller");
  resolve->add_option("--processor-reference", arguments.outcome.processor_reference,
                      "The processor's id for it");

  CLI::App* discrepancies =
      app.add_subcommand("discrepancies", "Manage disagreements with a processor")
          ->require_subcommand(1);
  add(discrepancies, "list", "List the open ones, oldest first", PrintDiscrepancies);
  CLI::App* close = add(discrepancies, "close", "Say that one has been dealt with",
                        [](Pool& pool, const Arguments& given) {
                          return CloseDiscrepancy(pool, given.id, given.note);
                        });
  close->add_option("id", arguments.id, "The discrepancy's id")->required();
  close->add_option("--note", arguments.note, "What was done about it")->required();
  return commands;
}

}  // namespace oncepay
