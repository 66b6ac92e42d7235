#pragma once

#include <array>
#include <map>

#include "jobs/job.h"

namespace oncepay {

int64_t NewLease();

// Leases the due jobs of one kind: by priority, and within each, to users in turn. For one thread
// at a time.
class Claimer {
 public:
  explicit Claimer(const JobTerms& terms) : terms_(terms) {}

  struct Room {
    size_t in_all;
    // Jobs that are not kAwaited are taken only while fewer than this have been.
    size_t for_unawaited;
  };
  // No job is due before `since`, which spares it the dead rows that a long snapshot keeps.
  absl::StatusOr<std::vector<Job>> Claim(Session& session, const std::string& account, Room room,
                                         absl::Time since);

 private:
  const JobTerms& terms_;
  // By account and priority: the least user whose turn is next.
  std::map<std::string, std::array<std::string, kPriorities.size()>> first_users_;
};

}  // namespace oncepay
