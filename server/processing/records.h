#pragma once

// Reads what we hold of payments, without locks.

#include "domain/observe.h"
#include "payments/rows.h"

namespace oncepay {

using RecordsById = absl::flat_hash_map<OwnedId, PaymentRecords>;

// Without their operations. The payments may repeat.
absl::StatusOr<RecordsById> ReadRecords(Session& session, const std::vector<OwnedId>& payments);
// Parts of that.
absl::Status ReadRefunds(Session& session, const std::vector<OwnedId>& payments, RecordsById& into);
absl::Status ReadDisputes(Session& session, const std::vector<OwnedId>& payments,
                          RecordsById& into);

struct Referenced {
  OwnedId payment;
  std::string attempt_id;
  std::string account;
  // The payment's, if this were its only attempt.
  std::string status;
  // Its money, if any, is the payment's.
  bool counts = false;
};
// The attempts that have these ids at an account, whoever's they are. Those of a payment that
// authorizes first are found by our ids too. An empty `account` stands for any.
absl::StatusOr<absl::flat_hash_map<std::string, Referenced>> FindByReference(
    Session& session, std::string_view account, const std::vector<std::string>& references);

}  // namespace oncepay
