#include "processor/looker.h"

#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr int64_t kThreadsKeptForPayers = 4;

}  // namespace

Looker::Looker(Pool& pool, std::string name, const Proof& proof, Processor& processor,
               absl::Duration timeout, std::function<void()> on_commit)
    : pool_(pool),
      name_(std::move(name)),
      proof_(proof),
      processor_(processor),
      timeout_(timeout),
      on_commit_(std::move(on_commit)),
      thread_(absl::Milliseconds(200), [this] { LogIfFailed("look at payments", RunOnce()); }) {}

Looker::~Looker() {
  thread_.Stop();
  abandon_ = true;
  threads_.Finish();
  LogIfFailed("release looks", Record(absl::Now() + absl::Seconds(1)));
}

absl::Status Looker::RunOnce() {
  ABSL_RETURN_IF_ERROR(Record(absl::Now() + limits::kDatabaseWait));
  if (absl::AbsDuration(absl::Now() - holds_swept_) > absl::Seconds(1)) {
    holds_swept_ = absl::Now();
    LogIfFailed("find lapsed holds", pool_.Use([&](Session& session) {
      return WantLooksAtLapsedHolds(session, name_);
    }));
  }
  const int64_t free = kThreads - unrecorded_;
  if (free == 0 || !proof_.holds()) return absl::OkStatus();
  const absl::Time deadline = absl::Now() + timeout_;
  ABSL_ASSIGN_OR_RETURN(std::vector<LeasedLook> looks, pool_.Use([&](Session& session) {
    return LeaseLooks(session, name_, free, free - kThreadsKeptForPayers, timeout_ * 1.25);
  }));
  unrecorded_ += std::ssize(looks);
  for (LeasedLook& look : looks)
    threads_.Submit(
        [=, this, look = std::move(look)]() mutable { Make(std::move(look), deadline); });
  return absl::OkStatus();
}

void Looker::Make(LeasedLook look, absl::Time deadline) {
  if (look.records.payment.processor_reference().empty()) {
    look.result = absl::UnavailableError("its charge has yet to be answered");
  } else {
    look.result = processor_.Look(look.records, {deadline, abandon_});
    metrics::CountLook(look.result.ok());
    if (!look.result.ok()) {
      Log(Level::kInfo, "a payment could not be read at the processor",
          {{"resource_id", look.payment.second}, {"cause", look.result.status().message()}});
    }
  }
  const absl::MutexLock lock(mutex_);
  made_.push_back(std::move(look));
  Wake();
}

// What cannot be recorded is dropped, and its lease then runs out.
absl::Status Looker::Record(absl::Time deadline) {
  std::vector<LeasedLook> looks;
  {
    const absl::MutexLock lock(mutex_);
    looks.swap(made_);
  }
  if (looks.empty()) return absl::OkStatus();
  unrecorded_ -= std::ssize(looks);
  const auto record = [&](std::span<const LeasedLook> some) {
    return pool_.Use(deadline, [&](Session& session) { return RecordLooks(session, some); });
  };
  absl::Status status = record(looks);
  // One locked or faulty payment must not hold up the others.
  for (size_t i = 0; !status.ok() && !absl::IsUnavailable(status) && i < looks.size(); ++i) {
    const absl::Status own = record({&looks[i], 1});
    if (own.ok()) continue;
    LogIfFailed("record a look", own);
    looks[i].result = own;
    record({&looks[i], 1}).IgnoreError();
  }
  on_commit_();
  return absl::IsUnavailable(status) ? status : absl::OkStatus();
}

}  // namespace oncepay
