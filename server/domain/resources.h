// The API's messages are the domain's types: an answer is stored and replayed as it was sent.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/timestamps.h"
#include "payments/v1/payment.pb.h"

namespace oncepay {

namespace pb = ::payments::v1;

using MetadataMap = google::protobuf::Map<std::string, std::string>;

// A status as the database and messages name it, such as "PENDING".
inline std::string_view NameOf(pb::PaymentStatus status) {
  return std::string_view(pb::PaymentStatus_Name(status)).substr(sizeof "PAYMENT_STATUS");
}
inline std::string_view NameOf(pb::RefundStatus status) {
  return std::string_view(pb::RefundStatus_Name(status)).substr(sizeof "REFUND_STATUS");
}

inline std::string_view NameOf(pb::DisputeStatus status) {
  return std::string_view(pb::DisputeStatus_Name(status)).substr(sizeof "DISPUTE_STATUS");
}

inline bool IsSavedMethodId(std::string_view payment_method) {
  return payment_method.starts_with("spm_");
}

inline void StampAttempts(pb::Payment& payment, absl::Time time) {
  for (pb::Attempt& attempt : *payment.mutable_attempts()) {
    if (!attempt.has_create_time()) *attempt.mutable_create_time() = ToTimestamp(time);
  }
}

// Reads a resource from an answer or an event. One that is written in the statement that creates
// it cannot hold that statement's time. So a missing time is that of its row, and its
// `charge_expire_time` counts from then rather than from 1970.
template <typename Resource>
absl::Status Restore(std::string_view stored, absl::Time row_time, Resource& resource) {
  if (!resource.ParseFromString(stored)) return absl::InternalError("a stored resource is corrupt");
  if constexpr (requires { resource.charge_expire_time(); }) {
    StampAttempts(resource, row_time);
    if (resource.has_charge_expire_time() && !resource.has_create_time()) {
      *resource.mutable_charge_expire_time() =
          ToTimestamp(row_time + (ToTime(resource.charge_expire_time()) - absl::UnixEpoch()));
    }
  }
  if (!resource.has_create_time()) *resource.mutable_create_time() = ToTimestamp(row_time);
  if constexpr (requires { resource.update_time(); }) {
    if (!resource.has_update_time()) *resource.mutable_update_time() = ToTimestamp(row_time);
  }
  return absl::OkStatus();
}

}  // namespace oncepay
