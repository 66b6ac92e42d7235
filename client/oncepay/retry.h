// Which errors are worth another attempt, and when. Not installed.
#pragma once

#include <grpcpp/support/status.h>

#include "google/rpc/status.pb.h"
#include "oncepay/client.h"

namespace oncepay::retry {

absl::Status ToStatus(const google::rpc::Status& status);
absl::Status ToStatus(const grpc::Status& status);

// Whether the attempt may have taken effect.
bool IsDoubtful(const absl::Status& status);
bool IsWorthRetrying(const absl::Status& status);
// For the last error of a mutation that had a doubtful attempt.
absl::Status WithUnknownOutcome(absl::Status status, const std::string& key, absl::Time first_sent);

class Backoff {
 public:
  explicit Backoff(const ClientOptions& options)
      : options_(&options), deadline_(absl::Now() + options.timeout) {}

  absl::Time deadline() const { return deadline_; }
  // Sleeps, at least as long as the server asks, and returns true; or returns false at once if
  // no further attempt should be made.
  bool SleepAfter(const absl::Status& status);

 private:
  const ClientOptions* options_;
  absl::Time deadline_;
  absl::Duration ceiling_ = absl::Milliseconds(100);
};

}  // namespace oncepay::retry
