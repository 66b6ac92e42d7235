#pragma once

// The audit log. An entry is written within the transaction of its change, and holds only ids.

#include "base/call.h"
#include "postgres/pool.h"

namespace oncepay {

struct AuditEntry {
  Actor actor;
  std::string_view action;
  std::string resource_id;
  // Empty if it is no user's.
  std::string user;
  // Only if the resource is a part of that payment.
  std::optional<std::string> payment_id;
};

absl::Status Audit(Session& session, const std::vector<AuditEntry>& entries);

// Whoever runs this process from a command line.
Actor CommandActor();

// Runs a command's statement, and in the same transaction writes the entry that `describe(row)`
// gives for each of its rows, if any.
absl::Status RunAudited(Pool& pool, std::string_view sql, const Params& params,
                        absl::FunctionRef<std::optional<AuditEntry>(const Row&)> describe);

}  // namespace oncepay
