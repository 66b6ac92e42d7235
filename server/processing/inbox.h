#pragma once

// The notifications of processors, as rows. Each is kept for four days at least, so that a repeat
// is known.

#include "adapters/adapter.h"
#include "jobs/runner.h"

namespace oncepay {

// A job that applies the stored words on one attempt. Its subject is that attempt's reference.
inline constexpr std::string_view kInboxJob = "inbox";

// Within a transaction. A hint that has news of one of our payments asks for a poll, and any other
// notification waits for an inbox job. `jobs` is told of them after the commit.
absl::Status StoreNotifications(Session& session, JobRunner& jobs, const std::string& account,
                                std::vector<Notification> notifications);

// Has reconciliation fetch a payout's lines, unless it has already.
absl::Status NotePayout(Session& session, const std::string& account, const std::string& id,
                        bool failed);

// Those on these attempts that have yet to be applied, oldest first. A positive `delay` says when
// one will arrive.
absl::StatusOr<std::vector<Notification>> ReadUnapplied(Session& session,
                                                        const std::string& account,
                                                        const std::vector<std::string>& references);
absl::Status MarkApplied(Session& session, const std::string& account,
                         const std::vector<std::string>& ids);

}  // namespace oncepay
