#pragma once

#include "idempotency/mutation.h"
#include "payments/v1/idempotency_service.pb.h"
#include "postgres/session.h"

namespace oncepay {

struct KeyReport {
  ::payments::v1::KeyState state;
  std::string resource_id;
  std::optional<absl::Time> expire_time;
};

// What a key holds now, without waiting for calls that are under way.
absl::StatusOr<KeyReport> LookUpKey(Session& session, absl::Duration ttl, const std::string& user,
                                    const Key& key);

// What the outcome of Engine::Void says of its key.
absl::StatusOr<KeyReport> ReportVoid(const absl::StatusOr<Answer>& outcome);

}  // namespace oncepay
