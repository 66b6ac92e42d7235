#include <iostream>

#include "app/commands.h"
#include "app/listing.h"
#include "app/processors.h"
#include "oncepay/currency.h"
#include "processing/backlog.h"

namespace oncepay {
namespace {

struct {
  std::string id;
  absl::Duration older_than;
  Outcome outcome{};
  bool partial_is_confirmed = false;
} operation_flags;

absl::Status PrintOperations(Pool& pool, const Processing& processing, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto all,
                        ListOwedOperations(pool, processing, operation_flags.older_than));
  Listing listing({"id", "kind", "resource", "user", "amount", "processor", "reference", "created",
                   "attempts", "next", "last_error", "money"});
  for (const OwedOperation& owed : all) {
    const Operation& operation = owed.operation;
    listing.Add({operation.id, NameOf(operation.kind), operation.resource_id,
                 owed.place.payment.first, operation.amount, operation.account, operation.reference,
                 ToSecond(owed.create_time), operation.tries,
                 owed.is_being_sent ? "sending"
                 : owed.due_time    ? ToSecond(*owed.due_time)
                                    : "webhook",
                 owed.last_error, FormatMoney(operation.amount, owed.currency)});
  }
  listing.Print(json);
  if (all.size() == kMostListedOperations)
    std::cerr << "Only the oldest " << all.size() << " are shown.\n";
  return absl::OkStatus();
}

absl::Status ResolveOperation(Pool& pool, const Processing& processing) {
  ABSL_ASSIGN_OR_RETURN(const std::string result,
                        Resolve(pool, processing, operation_flags.id, operation_flags.outcome,
                                operation_flags.partial_is_confirmed));
  std::cout << result << '\n';
  return absl::OkStatus();
}

// Replicas take up whatever it leaves to do.
template <typename Run>
auto WithAccounts(const Settings& settings, Run run) {
  return [&settings, run](Pool& pool, auto... json) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
    JobRunner jobs(pool);
    return run(pool, Processing{*accounts, jobs}, json...);
  };
}

void SetCapturedAmount(const std::string& text) {
  if (int64_t& amount = operation_flags.outcome.captured_amount;
      !absl::SimpleAtoi(text, &amount) || amount <= 0)
    throw CLI::ValidationError("--captured-amount", "must be a positive number of minor units");
}

}  // namespace

void AddOperationCommands(CommandList& list, const Settings& settings) {
  CLI::App& operations =
      list.Group("operations", "Manage the operations that processors have yet to answer");
  AddDuration(list.AddListing(operations, "list", "List them, oldest first",
                              WithAccounts(settings, PrintOperations)),
              "--older-than", operation_flags.older_than, absl::ZeroDuration(), absl::Hours(87600),
              "Leave out newer ones");
  CLI::App& retry = list.Add(operations, "retry", "End an operation's backoff",
                             WithAccounts(settings, [](Pool& pool, const Processing& processing) {
                               return RetryNow(pool, processing, operation_flags.id);
                             }));
  CLI::App& resolve =
      list.Add(operations, "resolve", "Record an outcome that you have read at the processor",
               WithAccounts(settings, ResolveOperation));
  for (CLI::App* command : {&retry, &resolve})
    command
        ->add_option("id", operation_flags.id,
                     "The id of the operation, or of its payment or refund")
        ->required()
        ->transform(Trim);
  static const std::map<std::string, Outcome::State> states = {
      {"succeeded", Outcome::State::kSucceeded},
      {"authorized", Outcome::State::kAuthorized},
      {"failed", Outcome::State::kFailed},
      {"canceled", Outcome::State::kCanceled}};
  resolve
      .add_option_function<std::string>(
          "--as", [](const std::string& name) { operation_flags.outcome.state = states.at(name); },
          "What the payment or refund now is")
      ->required()
      ->transform(CLI::IsMember(states, CLI::ignore_case));
  resolve
      .add_option_function<std::string>(
          "--captured-amount", SetCapturedAmount,
          "In minor units: 4200 is 42.00 EUR. Give it only if less was taken than was asked for")
      ->type_name("MINOR_UNITS");
  resolve.add_flag("--confirm-partial", operation_flags.partial_is_confirmed,
                   "Confirm that --captured-amount is less on purpose");
  resolve.add_option("--failure-code", operation_flags.outcome.failure_code, "Shown to the caller");
  resolve
      .add_option("--processor-reference", operation_flags.outcome.processor_reference,
                  "The processor's id for it")
      ->transform(Trim);
}

}  // namespace oncepay
