// Payments, refunds and disputes as rows.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "domain/resources.h"
#include "domain/transition.h"
#include "postgres/session.h"

namespace oncepay {

// A user, and the id or the reference of something that is theirs.
using OwnedId = std::pair<std::string, std::string>;

// Makes `@wanted (user_id, id)`.
Params Wanted(const std::vector<OwnedId>& ids);
// The same, of some of them.
Params Wanted(const std::vector<OwnedId>& ids, const std::vector<size_t>& indexes);

// These read {{payments/payment_columns}} and so on.
pb::Payment ReadPayment(const Row& row);
pb::Refund ReadRefund(const Row& row);
pb::Dispute ReadDispute(const Row& row);
OperationKind ReadOperationKind(const Row& row);

// Empty for an unspecified status.
template <typename Status>
std::string_view StoredNameOf(Status status) {
  return status == Status{} ? "" : NameOf(status);
}

// With its names in order.
std::string ToJsonObject(const MetadataMap& metadata);

// Both are NULL when empty.
template <typename Resource>
std::optional<std::string> MetadataColumn(const Resource& resource) {
  if (resource.metadata().empty()) return std::nullopt;
  return ToJsonObject(resource.metadata());
}
template <typename Resource>
std::optional<std::string_view> ReferenceColumn(const Resource& resource) {
  if (resource.reference().empty()) return std::nullopt;
  return resource.reference();
}

// The id of the payment or the refund that holds each reference, for those that are held.
using Holders = absl::flat_hash_map<OwnedId, std::string>;
absl::StatusOr<Holders> FindPaymentHolders(Session& session,
                                           const std::vector<OwnedId>& references);
absl::StatusOr<Holders> FindRefundHolders(Session& session, const std::vector<OwnedId>& references);

}  // namespace oncepay
