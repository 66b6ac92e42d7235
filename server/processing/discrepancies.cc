
#include "processing/discrepancies.h"

#include "audit/audit.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "processing/processing_sql.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

pb::Discrepancy ReadWithUser(const Row& row) {
  pb::Discrepancy shown = ReadDiscrepancy(row);
  shown.set_user(row.Text("user_id"));
  return shown;
}

}  // namespace

std::string NewDiscrepancy::id() const {
  return DerivedId("dcy_", absl::StrCat(account, " ", found.kind, " ", payment.second, " ",
                                        line_id.empty() ? found.processor_reference : line_id));
}

absl::Status RecordDiscrepancy(Session& session, const NewDiscrepancy& discrepancy) {
  const Discrepancy& found = discrepancy.found;
  return session.Run(
      processing_sql::kRecordDiscrepancy,
      Params()
          .Set("id", discrepancy.id())
          .Set("kind", found.kind)
          .Set("moved_at", found.time)
          .Set("processor_amount", found.processor_amount)
          .Set("expected_amount", found.expected_amount)
          .Set("reference", found.processor_reference)
          .Set("account", discrepancy.account)
          .Set("user_id", discrepancy.payment.first)
          .Set("payment_id", discrepancy.payment.second)
          .Set("currency", discrepancy.currency),
      [&](const Row&) {
        Log(Level::kError,
            "the processor's statement may differ from ours; see `oncepayd discrepancies list`",
            {{"kind", found.kind}, {"resource_id", discrepancy.payment.second}});
      });
}

pb::Discrepancy ReadDiscrepancy(const Row& row) {
  pb::Discrepancy shown;
  shown.set_id(row.Text("id"));
  shown.set_kind(row.Text("kind"));
  shown.set_payment_id(row.Text("payment_id"));
  shown.set_processor_reference(row.Text("processor_reference"));
  shown.set_processor_amount(row.Int("processor_amount"));
  shown.set_expected_amount(row.Int("expected_amount"));
  shown.set_currency(row.Text("currency"));
  *shown.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  if (const auto time = row.TimeOrNull("closed_at"))
    *shown.mutable_close_time() = ToTimestamp(*time);
  shown.set_note(row.Text("note"));
  shown.set_account(row.Text("account"));
  return shown;
}

absl::StatusOr<std::vector<pb::Discrepancy>> ListOpenDiscrepancies(Session& session,
                                                                   const Period& period,
                                                                   absl::Time found_since) {
  return session.Query(processing_sql::kOpenDiscrepancies,
                       Params()
                           .Set("start_time", period.start)
                           .Set("end_time", period.end)
                           .Set("found_since", found_since)
                           .Set("count", kMostListedDiscrepancies),
                       ReadWithUser);
}

absl::StatusOr<pb::Discrepancy> CloseDiscrepancy(Session& session, const std::string& id,
                                                 const std::string& note, const Actor& actor) {
  ABSL_ASSIGN_OR_RETURN(const auto closed,
                        session.Query(processing_sql::kCloseDiscrepancy,
                                      Params().Set("id", id).Set("note", note), ReadWithUser));
  if (closed.empty())
    return CallerError(absl::StatusCode::kNotFound, "DISCREPANCY_NOT_FOUND",
                       "no open discrepancy has that id; see `oncepayd discrepancies list`");
  const pb::Discrepancy& shown = closed.front();
  ABSL_RETURN_IF_ERROR(
      Audit(session, {{actor, "discrepancy.close", id, shown.user(), shown.payment_id()}}));
  return shown;
}

}  // namespace oncepay
