#pragma once

#include "accounts/client.h"
#include "jobs/job.h"

namespace oncepay {

// A job that reads a payment at its processor. Its subject is the payment. One that a payer waits
// for is kAwaited, one that a hint asks for kSoon, and one that is merely planned kBulk.
inline constexpr std::string_view kPollJob = "poll";

struct PollJob : Job {
  PaymentRecords records;
  std::optional<Observation> seen;
};

// They share no place with operations, so no number of them holds up a checkout.
class PollJobs final : public JobsOf<PollJob> {
 public:
  PollJobs(AccountClient& account, std::function<void()> on_commit);

  size_t Room() const override { return account_.is_proven() ? SIZE_MAX : 0; }

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  Task<absl::Status> Run(PollJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;

  AccountClient& account_;
};

}  // namespace oncepay
