#pragma once

#include "payments/creator.h"

namespace oncepay {

// On Citus, one statement over many users would visit every shard. This sends each worker its own
// users' new rows instead, in a commit of their own, and makes the payments that meet no obstacle.
// Every other call is left as Again, for the usual way.
absl::StatusOr<Verdicts> CreateOnCitus(Session& session, absl::Duration ttl,
                                       const std::vector<CreateCall*>& batch, Params new_payments);

}  // namespace oncepay
