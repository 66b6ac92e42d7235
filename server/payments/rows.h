#pragma once

// Payments, refunds, disputes and saved methods as rows.

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "domain/resources.h"
#include "postgres/session.h"

namespace oncepay {

// A user, and the id or the reference of something that is theirs.
using OwnedId = std::pair<std::string, std::string>;

// Makes `@wanted (user_id, id)`.
Params Wanted(const std::vector<OwnedId>& ids);

// These read {{payments/payment_columns}} and so on.
pb::Payment ReadPayment(const Row& row);
pb::Refund ReadRefund(const Row& row);
pb::Dispute ReadDispute(const Row& row);
pb::SavedMethod ReadSavedMethod(const Row& row);

// Which of a resource's fields a statement writes.
enum class Fields : uint8_t { kGiven = 1, kChanging = 2, kAll = 3 };
// Adds those fields of resources of one type to the table parameter, as its stored columns.
void SetFields(std::string_view table,
               const std::vector<const google::protobuf::Message*>& resources, Fields fields,
               Params& params);

// Empty for an unspecified status.
template <typename Status>
std::string_view StoredNameOf(Status status) {
  return status == Status{} ? "" : NameOf(status);
}
// With its names in order.
std::string ToJsonObject(const MetadataMap& metadata);

// The id of the payment or the refund that holds each reference, for those that are held.
using Holders = absl::flat_hash_map<OwnedId, std::string>;
absl::StatusOr<Holders> FindPaymentHolders(Session& session,
                                           const std::vector<OwnedId>& references);
absl::StatusOr<Holders> FindRefundHolders(Session& session, const std::vector<OwnedId>& references);

}  // namespace oncepay
