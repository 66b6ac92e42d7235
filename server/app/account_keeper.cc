#include "app/account_keeper.h"

#include <unistd.h>

#include <csignal>

#include "app/adapter.h"
#include "processor/backoff.h"
#include "processor/sandbox/sandbox.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// A processor that is down must not keep a replica from serving.
constexpr absl::Duration kTimeoutAtStart = absl::Seconds(3);

absl::Status IfRefused(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) ? status : absl::OkStatus();
}

}  // namespace

absl::Status AccountKeeper::CheckBeforeMigrating() {
  if (settings_.processor == ProcessorKind::kNone) return absl::OkStatus();
  return IfRefused(CheckAccount(
      pool_, CredentialsOf(settings_.processor, settings_.stripe, kTimeoutAtStart, abandon_)));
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
    const StripeOptions wanted = ReadFiles();
    if (settings_.processor == ProcessorKind::kNone || !refusal_.ok()) return;
    if (std::exchange(last_key_, wanted.api_key) != wanted.api_key) next_try_ = absl::Now();
    const bool is_new = wanted.api_key != stripe_.options().api_key;
    if (proof_.holds() && !is_new) return Report(absl::OkStatus());
    if (absl::Now() < next_try_) return;

    const absl::Status trouble = Prove(wanted, settings_.processor_timeout);
    // A wrong key in the file must not stop a replica whose last key still works.
    if (!proof_.holds())
      refusal_ =
          IfRefused(is_new ? Prove(stripe_.options(), settings_.processor_timeout) : trouble);
    if (!abandon_) Report(trouble);
    if (!refusal_.ok()) kill(getpid(), SIGTERM);
  });
  return absl::OkStatus();
}

absl::Status AccountKeeper::Stop() {
  abandon_ = true;
  thread_.reset();
  return refusal_;
}

// Withdraws the proof if what it rested on has changed.
absl::Status AccountKeeper::Refresh() {
  if (stripe_.TakeRefusedKey()) proof_.Set("");
  ABSL_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ListAccounts(pool_));
  has_real_processor_ = settings_.processor == ProcessorKind::kStripe ||
                        std::ranges::any_of(accounts, [](const Account& account) {
                          return account.processor != kSandboxName;
                        });
  if (std::ranges::count(accounts, proven_.account) == 0) proof_.Set("");
  if (!proof_.holds() || !proven_.is_presumed) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto payments, NewestPayments(pool_, proven_.account, 1));
  if (!payments.empty()) proof_.Set("");
  return absl::OkStatus();
}

// Takes up new webhook secrets, and returns the options with the key that the file holds.
StripeOptions AccountKeeper::ReadFiles() {
  StripeOptions in_use = stripe_.options();
  const absl::StatusOr<StripeOptions> read = ReadStripeFiles(settings_);
  const absl::Status status =
      read.ok() ? Check({.processor = settings_.processor, .stripe = *read}) : read.status();
  if (std::exchange(file_trouble_, status) != status && !status.ok())
    Log(Level::kError, "keeping the last good secrets of the processor",
        {{"cause", status.message()}});
  if (!status.ok()) return in_use;
  in_use.webhook_secrets = read->webhook_secrets;
  stripe_.Set(in_use);
  return *read;
}

absl::Status AccountKeeper::Prove(const StripeOptions& stripe, absl::Duration timeout) {
  ABSL_ASSIGN_OR_RETURN(
      proven_, ProveAccount(pool_, CredentialsOf(settings_.processor, stripe, timeout, abandon_)));
  stripe_.Set(stripe);
  proof_.Set(proven_.account.id);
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
