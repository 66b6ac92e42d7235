#pragma once

#include "payments/rows.h"
#include "processing/processing.h"

namespace oncepay {

// A job that reads an attempt at its processor. Its subject is the attempt. One that a payer waits
// for is kAwaited, one that a hint asks for kSoon, and one that is merely planned kBulk.
inline constexpr std::string_view kPollJob = "poll";

struct PollJob : AccountJob {
  OwnedId payment() const { return {user, PaymentIdOf(subject)}; }

  PaymentRecords records;
  std::optional<Observation> seen;
};

// They share no place with operations, so no number of them holds up a checkout.
class PollJobs final : public JobsOf<PollJob> {
 public:
  explicit PollJobs(const Processing& processing);

  Places PlacesOf(const std::string& account) const override;

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  Task<absl::Status> Run(PollJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;

  const Processing& processing_;
};

}  // namespace oncepay
