#include "app/account_keeper.h"

#include <unistd.h>

#include <csignal>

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

void AccountKeeper::Abandon() {
  abandon_ = true;
  accounts_.Abandon();
}

absl::Status AccountKeeper::CheckBeforeMigrating() {
  if (account_ == nullptr) return absl::OkStatus();
  return IfRefused(
      CheckAccount(pool_, account_->Questions(account_->credentials(), kTimeoutAtStart)));
}

absl::Status AccountKeeper::Start() {
  ABSL_RETURN_IF_ERROR(Refresh());
  // With no secrets key at all, it serves calls and leaves the added accounts' work to others.
  if (!accounts_.keys().empty()) {
    ABSL_RETURN_IF_ERROR(accounts_.trouble());
  }
  if (account_ != nullptr) {
    const absl::Status proven = Prove(account_->credentials(), kTimeoutAtStart);
    ABSL_RETURN_IF_ERROR(IfRefused(proven));
    Report(proven);
  }
  thread_.emplace(absl::Seconds(1), [this] { Keep(); });
  return absl::OkStatus();
}

void AccountKeeper::Keep() {
  ReadFiles();
  if (account_ == nullptr || !refusal_.ok()) return;
  LogIfFailed("check the account's proof", CheckProof());
  const ProcessorCredentials wanted = CredentialsOf(account_->name());
  // All but the key takes effect at once.
  ProcessorCredentials in_use = wanted;
  in_use.api_key = account_->credentials().api_key;
  account_->SetCredentials(in_use);
  if (std::exchange(last_key_, wanted.api_key) != wanted.api_key) next_try_ = absl::Now();
  const bool is_new = wanted.api_key != in_use.api_key;
  if (account_->is_proven() && !is_new) return Report(absl::OkStatus());
  if (absl::Now() < next_try_) return;

  const absl::Status trouble = Prove(wanted, settings_.processor_timeout);
  // A wrong key in the file must not stop a replica whose last key still works.
  if (!account_->is_proven())
    refusal_ = IfRefused(is_new ? Prove(in_use, settings_.processor_timeout) : trouble);
  if (!abandon_) Report(trouble);
  if (!refusal_.ok()) kill(getpid(), SIGTERM);
}

absl::Status AccountKeeper::Stop() {
  Abandon();
  thread_.reset();
  return refusal_;
}

absl::Status AccountKeeper::Refresh() {
  return pool_.Insist([&](Session& session) { return accounts_.Refresh(session); });
}

// Withdraws the proof if what it rested on has changed.
absl::Status AccountKeeper::CheckProof() {
  const std::optional<Account> row = accounts_.RowOf(account_->name());
  if (account_->health().TakeRefusedKey() || !row || row->proof() != proven_.account.proof())
    account_->SetProvenId("");
  if (!account_->is_proven() || !proven_.is_presumed) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto payments, NewestPayments(pool_, proven_.account, 1));
  if (!payments.empty()) account_->SetProvenId("");
  return absl::OkStatus();
}

ProcessorCredentials AccountKeeper::CredentialsOf(std::string_view processor) const {
  const absl::MutexLock lock(mutex_);
  const auto found = from_files_.find(processor);
  return found != from_files_.end() ? found->second : CredentialsIn(settings_, processor);
}

void AccountKeeper::ReadFiles() {
  absl::Status status;
  for (const auto& [processor, kind] : kProcessorNames) {
    const ProcessorFlags* flags = FlagsOf(settings_, processor);
    if (flags == nullptr) continue;
    const absl::StatusOr<ProcessorCredentials> read = flags->Read();
    const absl::Status checked =
        read.ok() ? CheckCredentials(settings_, processor, *read) : read.status();
    status.Update(checked);
    const absl::MutexLock lock(mutex_);
    if (checked.ok()) from_files_[processor] = *read;
  }
  if (std::exchange(file_trouble_, status) != status && !status.ok())
    Log(Level::kError, "keeping the last good secrets of the processor",
        {{"cause", status.message()}});
}

absl::Status AccountKeeper::Prove(const ProcessorCredentials& credentials, absl::Duration timeout) {
  const absl::StatusOr<Proven> proven =
      ProveAccount(pool_, account_->Questions(credentials, timeout));
  // Even a proof that has failed may have added the account.
  ABSL_RETURN_IF_ERROR(Refresh());
  ABSL_ASSIGN_OR_RETURN(proven_, proven);
  account_->SetCredentials(credentials);
  account_->SetProvenId(proven_.account.id);
  return absl::OkStatus();
}

void AccountKeeper::Report(const absl::Status& trouble) {
  failures_ = trouble.ok() ? 0 : failures_ + 1;
  next_try_ =
      absl::Now() + (trouble.ok() ? absl::ZeroDuration() : Backoff(failures_, absl::Seconds(10)));
  metrics::SetProcessorKeyProven(account_->name(), trouble.ok() && file_trouble_.ok());
  if (std::exchange(trouble_, trouble) == trouble) return;
  if (trouble.ok()) {
    Log(Level::kInfo, "the processor key is its account's");
  } else {
    Log(Level::kError, "the processor key is not known to be its account's, and is not used",
        {{"cause", trouble.message()}});
  }
}

}  // namespace oncepay
