#include "app/account_keeper.h"

#include <unistd.h>

#include <csignal>

#include "adapters/sandbox/sandbox.h"
#include "adapters/stripe/stripe.h"
#include "base/backoff.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// A processor that is down must not keep a replica from serving.
constexpr absl::Duration kTimeoutAtStart = absl::Seconds(3);

absl::Status IfRefused(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) ? status : absl::OkStatus();
}

}  // namespace

AccountClient::Options AccountOptions(const Settings& settings) {
  const bool is_sandbox = settings.processor == ProcessorKind::kSandbox;
  return {
      settings.processor == ProcessorKind::kNone ? "" : NameIn(kProcessorNames, settings.processor),
      is_sandbox ? SandboxAdapter(settings.sandbox_reports_later) : StripeAdapter(),
      settings.stripe,
      settings.processor_rate,
      settings.processor_timeout,
      settings.action_timeout};
}

void AccountKeeper::Abandon() {
  abandon_ = true;
  http_.Close();
}

absl::Status AccountKeeper::CheckBeforeMigrating() {
  if (settings_.processor == ProcessorKind::kNone) return absl::OkStatus();
  return IfRefused(CheckAccount(pool_, account_.Questions(settings_.stripe, kTimeoutAtStart)));
}

absl::Status AccountKeeper::Start() {
  if (settings_.processor != ProcessorKind::kNone) {
    const absl::Status proven = Prove(settings_.stripe, kTimeoutAtStart);
    ABSL_RETURN_IF_ERROR(IfRefused(proven));
    Report(proven);
  }
  ABSL_RETURN_IF_ERROR(Refresh());

  thread_.emplace(absl::Seconds(1), [this] {
    LogIfFailed("read the accounts", Refresh());
    const ProcessorCredentials wanted = ReadFiles();
    if (settings_.processor == ProcessorKind::kNone || !refusal_.ok()) return;
    if (std::exchange(last_key_, wanted.api_key) != wanted.api_key) next_try_ = absl::Now();
    const bool is_new = wanted.api_key != account_.credentials().api_key;
    if (account_.is_proven() && !is_new) return Report(absl::OkStatus());
    if (absl::Now() < next_try_) return;

    const absl::Status trouble = Prove(wanted, settings_.processor_timeout);
    // A wrong key in the file must not stop a replica whose last key still works.
    if (!account_.is_proven())
      refusal_ =
          IfRefused(is_new ? Prove(account_.credentials(), settings_.processor_timeout) : trouble);
    if (!abandon_) Report(trouble);
    if (!refusal_.ok()) kill(getpid(), SIGTERM);
  });
  return absl::OkStatus();
}

absl::Status AccountKeeper::Stop() {
  Abandon();
  thread_.reset();
  return refusal_;
}

// Withdraws the proof if what it rested on has changed.
absl::Status AccountKeeper::Refresh() {
  if (account_.TakeRefusedKey()) account_.SetProvenId("");
  ABSL_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ListAccounts(pool_));
  has_real_processor_ = settings_.processor == ProcessorKind::kStripe ||
                        std::ranges::any_of(accounts, [](const Account& account) {
                          return account.processor != kSandboxName;
                        });
  if (std::ranges::count(accounts, proven_.account) == 0) account_.SetProvenId("");
  if (!account_.is_proven() || !proven_.is_presumed) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto payments, NewestPayments(pool_, proven_.account, 1));
  if (!payments.empty()) account_.SetProvenId("");
  return absl::OkStatus();
}

// Takes up new webhook secrets, and returns the options with the key that the file holds.
ProcessorCredentials AccountKeeper::ReadFiles() {
  ProcessorCredentials in_use = account_.credentials();
  const absl::StatusOr<ProcessorCredentials> read = ReadStripeFiles(settings_);
  const absl::Status status =
      read.ok() ? Check({.processor = settings_.processor, .stripe = *read}) : read.status();
  if (std::exchange(file_trouble_, status) != status && !status.ok())
    Log(Level::kError, "keeping the last good secrets of the processor",
        {{"cause", status.message()}});
  if (!status.ok()) return in_use;
  in_use.webhook_secrets = read->webhook_secrets;
  account_.SetCredentials(in_use);
  return *read;
}

absl::Status AccountKeeper::Prove(const ProcessorCredentials& stripe, absl::Duration timeout) {
  ABSL_ASSIGN_OR_RETURN(proven_, ProveAccount(pool_, account_.Questions(stripe, timeout)));
  account_.SetCredentials(stripe);
  account_.SetProvenId(proven_.account.id);
  return absl::OkStatus();
}

void AccountKeeper::Report(const absl::Status& trouble) {
  failures_ = trouble.ok() ? 0 : failures_ + 1;
  next_try_ =
      absl::Now() + (trouble.ok() ? absl::ZeroDuration() : Backoff(failures_, absl::Seconds(10)));
  metrics::SetProcessorKeyProven(trouble.ok() && file_trouble_.ok());
  if (std::exchange(trouble_, trouble) == trouble) return;
  if (trouble.ok()) {
    Log(Level::kInfo, "the processor key is its account's");
  } else {
    Log(Level::kError, "the processor key is not known to be its account's, and is not used",
        {{"cause", trouble.message()}});
  }
}

}  // namespace oncepay
