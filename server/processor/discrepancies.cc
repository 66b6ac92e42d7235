#include "processor/discrepancies.h"

#include "base/crypto.h"
#include "base/errors.h"
#include "processor/processor_sql.h"
#include "telemetry/log.h"

namespace oncepay {

absl::Status RecordDiscrepancy(Session& session, const StoredDiscrepancy& discrepancy) {
  const Discrepancy& found = discrepancy.found;
  const std::string id =
      DerivedId("dcy_", absl::StrCat(discrepancy.processor, " ", found.kind, " ",
                                     discrepancy.payment_id, " ", found.processor_reference));
  return session.Run(
      processor_sql::kRecordDiscrepancy,
      Params()
          .Set("id", id)
          .Set("kind", found.kind)
          .Set("amount", found.amount)
          .Set("reference", found.processor_reference)
          .Set("processor", discrepancy.processor)
          .Set("user_id", discrepancy.user)
          .Set("payment_id", discrepancy.payment_id)
          .Set("currency", discrepancy.currency),
      [&](const Row&) {
        Log(Level::kError,
            "the processor's book may differ from ours; see `oncepayd discrepancies list`",
            {{"kind", found.kind}, {"resource_id", discrepancy.payment_id}});
      });
}

absl::StatusOr<std::vector<StoredDiscrepancy>> ListOpenDiscrepancies(Pool& pool) {
  return pool.Insist([](Session& session) {
    return session.Query(
        processor_sql::kOpenDiscrepancies, Params().Set("count", kMostListedDiscrepancies),
        [](const Row& row) {
          return StoredDiscrepancy{
              {row.String("kind"), row.String("processor_reference"), row.Int("amount")},
              row.String("processor"),
              row.String("user_id"),
              row.String("payment_id"),
              row.String("currency"),
              row.String("id"),
              row.Time("created_at")};
        });
  });
}

absl::Status CloseDiscrepancy(Pool& pool, const std::string& id, const std::string& note) {
  Violations violations;
  violations.CheckRequiredText("--note", note, limits::kDescription);
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  bool closed = false;
  ABSL_RETURN_IF_ERROR(pool.Run(processor_sql::kCloseDiscrepancy,
                                Params().Set("id", id).Set("note", note),
                                [&](const Row&) { closed = true; }));
  if (closed) return absl::OkStatus();
  return absl::NotFoundError("no open discrepancy has that id; see `oncepayd discrepancies list`");
}

}  // namespace oncepay
