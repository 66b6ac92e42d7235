#include "idempotency/key_state.h"

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "idempotency/idempotency_sql.h"

namespace oncepay {
namespace {

KeyReport ReportLive(const KeyRecord& record) {
  return {record.voided() ? ::payments::v1::KEY_STATE_VOIDED : ::payments::v1::KEY_STATE_USED,
          record.resource_id, record.expire_time};
}

}  // namespace

absl::StatusOr<KeyReport> LookUpKey(Session& session, absl::Duration ttl, const std::string& user,
                                    const Key& key) {
  static const std::string statement =
      absl::StrCat("WITH ", idempotency_sql::kHorizon, idempotency_sql::kLookUp);
  ABSL_ASSIGN_OR_RETURN(const Rows rows,
                        session.Run(statement, Params::Of(ttl, user, Bytes{key.hash})));
  const Row& row = rows.front();
  const bool may_have_expired = key.first_sent <= row.Time(0);
  if (!row.Text(2).empty() && !(may_have_expired && row.Text(1).empty()))
    return ReportLive({.resource_id = std::string(row.Text(1)), .expire_time = row.Time(2)});
  return KeyReport{may_have_expired ? ::payments::v1::KEY_STATE_UNKNOWN
                                    : ::payments::v1::KEY_STATE_UNUSED};
}

absl::StatusOr<KeyReport> ReportVoid(const absl::StatusOr<Answer>& outcome) {
  if (outcome.ok()) return ReportLive(outcome->record);
  if (ReasonOf(outcome.status()) == ReasonOf(KeyMayHaveExpired()))
    return KeyReport{::payments::v1::KEY_STATE_UNKNOWN};
  return outcome.status();
}

}  // namespace oncepay
