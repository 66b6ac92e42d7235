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
  std::string status;
};
// The payments whose attempts an account knows by these ids, whoever's they are.
absl::StatusOr<absl::flat_hash_map<std::string, Referenced>> FindByReference(
    Session& session, std::string_view account, const std::vector<std::string>& references);

}  // namespace oncepay
