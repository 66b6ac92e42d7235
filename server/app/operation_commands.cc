#include <iostream>

#include "app/commands.h"
#include "app/listing.h"
#include "app/processors.h"
#include "audit/audit.h"
#include "events/sequencer.h"
#include "oncepay/currency.h"
#include "payments/queries.h"
#include "processing/backlog.h"

namespace oncepay {
namespace {

struct {
  std::string id;
  absl::Duration older_than;
  Resolution resolution;
} operation_flags;

absl::Status PrintOperations(Pool& pool, const Processing& processing, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto all, pool.Insist([&](Session& session) {
    return ListOwedOperations(session, processing, operation_flags.older_than);
  }));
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

absl::StatusOr<std::string> Describe(Session& session, const OwedOperation& owed) {
  const Operation& operation = owed.operation;
  const std::string& currency = owed.currency;
  if (!operation.IsOfAttempt()) {
    ABSL_ASSIGN_OR_RETURN(const pb::Refund refund,
                          GetRefund(session, owed.place.payment.first, operation.resource_id));
    return absl::StrCat(refund.id(), " of ", FormatMoney(refund.amount(), currency), " is now ",
                        NameOf(refund.status()), ".");
  }
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment,
                        GetPayment(session, owed.place.payment.first, owed.place.payment.second));
  return absl::StrCat(payment.id(), " of ", FormatMoney(payment.amount(), currency), " is now ",
                      NameOf(payment.status()), ", with ",
                      FormatMoney(payment.captured_amount(), currency), " captured.");
}

absl::Status ResolveOperation(Pool& pool, const Processing& processing) {
  OwedOperation owed;
  ABSL_RETURN_IF_ERROR(pool.Transact([&](Session& session) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(owed, Resolve(session, processing, operation_flags.id,
                                        operation_flags.resolution, CommandActor()));
    return absl::OkStatus();
  }));
  // No replica may be running to do it.
  pool.Use([&](Session& session) { return NumberEvents(session, {owed.place.payment.first}); })
      .IgnoreError();
  ABSL_ASSIGN_OR_RETURN(const std::string result,
                        pool.Insist([&](Session& session) { return Describe(session, owed); }));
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
  if (int64_t& amount = operation_flags.resolution.outcome.captured_amount;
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
  CLI::App& retry = list.Add(
      operations, "retry", "End an operation's backoff",
      WithAccounts(settings, [](Pool& pool, const Processing& processing) {
        return pool.Transact([&](Session& session) {
          return RetryNow(session, processing, operation_flags.id, CommandActor()).status();
        });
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
          "--as",
          [](const std::string& name) {
            operation_flags.resolution.outcome.state = states.at(name);
          },
          "What the payment or refund now is")
      ->required()
      ->transform(CLI::IsMember(states, CLI::ignore_case));
  resolve
      .add_option_function<std::string>(
          "--captured-amount", SetCapturedAmount,
          "In minor units: 4200 is 42.00 EUR. Give it only if less was taken than was asked for")
      ->type_name("MINOR_UNITS");
  resolve.add_flag("--confirm-partial", operation_flags.resolution.partial_is_confirmed,
                   "Confirm that --captured-amount is less on purpose");
  resolve.add_option("--failure-code", operation_flags.resolution.outcome.failure_code,
                     "Shown to the caller");
  resolve
      .add_option("--processor-reference", operation_flags.resolution.outcome.processor_reference,
                  "The processor's id for it")
      ->transform(Trim);
}

}  // namespace oncepay
