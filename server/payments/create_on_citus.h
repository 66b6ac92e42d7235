#pragma once

#include "payments/creator.h"

namespace oncepay {

// Sends each worker its own users' calls, and commits those whose key and reference are free. Every
// other call is left as Again.
absl::StatusOr<Verdicts> CreateFreshOnCitus(Session& session, absl::Duration ttl,
                                            const std::vector<CreateCall*>& batch, bool bulk);

}  // namespace oncepay
