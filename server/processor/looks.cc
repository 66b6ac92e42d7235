#include "processor/looks.h"

#include "base/crypto.h"
#include "processor/backoff.h"
#include "processor/books.h"
#include "processor/processor_sql.h"

namespace oncepay {

absl::Status WantLooks(Session& session, const std::vector<WantedLook>& looks) {
  if (looks.empty()) return absl::OkStatus();
  return session.Run(
      processor_sql::kWantLooks,
      Params().SetTable(
          "looks_wanted", looks,
          Column("user_id", [](const WantedLook& l) { return l.payment.first; }),
          Column("payment_id", [](const WantedLook& l) { return l.payment.second; }),
          Column("processor", &WantedLook::processor), Column("delay", &WantedLook::delay),
          Column("urgency", [](const WantedLook& l) { return static_cast<int64_t>(l.urgency); })));
}

absl::Status WantLooksAtLapsedHolds(Session& session, std::string_view processor) {
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<OwnedId> lapsed,
      session.Query(processor_sql::kLapsedHolds, Params().Set("processor", processor),
                    [](const Row& row) { return OwnedId(row.Text("user_id"), row.Text("id")); }));
  if (lapsed.empty()) return absl::OkStatus();
  return session.Run(processor_sql::kPlanLooks, Wanted(lapsed).Set("processor", processor));
}

absl::StatusOr<std::vector<LeasedLook>> LeaseLooks(Session& session, std::string_view processor,
                                                   int64_t count, int64_t unhurried_count,
                                                   absl::Duration duration) {
  const std::string lease = RandomHex(8);
  ABSL_ASSIGN_OR_RETURN(std::vector<LeasedLook> looks,
                        session.Query(processor_sql::kLeaseLooks,
                                      Params()
                                          .Set("processor", processor)
                                          .Set("count", count)
                                          .Set("unhurried_count", unhurried_count)
                                          .Set("lease", lease)
                                          .Set("duration", duration),
                                      [&](const Row& row) {
                                        return LeasedLook{
                                            OwnedId(row.Text("user_id"), row.Text("payment_id")),
                                            lease, row.Int("attempts")};
                                      }));
  if (looks.empty()) return looks;
  std::vector<OwnedId> payments;
  payments.reserve(looks.size());
  for (const LeasedLook& look : looks) payments.push_back(look.payment);
  ABSL_ASSIGN_OR_RETURN(RecordsById books, ReadRecords(session, payments));
  for (LeasedLook& look : looks) look.records = std::move(books[look.payment]);
  return looks;
}

absl::Status RecordLooks(Session& session, std::span<const LeasedLook> looks) {
  std::vector<OwnedId> seen;
  for (const LeasedLook& look : looks) {
    if (look.result.ok()) seen.push_back(look.payment);
  }
  Params reports;
  reports.SetTable(
      "reports", looks, Column("user_id", [](const LeasedLook& l) { return l.payment.first; }),
      Column("payment_id", [](const LeasedLook& l) { return l.payment.second; }),
      Column("lease", &LeasedLook::lease), Column("backoff", [](const LeasedLook& l) {
        return l.result.ok() ? std::nullopt : std::optional(Backoff(l.attempt, absl::Hours(1)));
      }));
  return session.Transact([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(Books books, Books::LockWhole(session, seen));
    // What a look has seen counts even if its lease has been superseded: Observe takes any order.
    for (const LeasedLook& look : looks) {
      if (!look.result.ok()) continue;
      ABSL_RETURN_IF_ERROR(books.Observe(look.payment, *look.result));
    }
    ABSL_RETURN_IF_ERROR(session.Run(processor_sql::kEndLooks, reports));
    return books.Write(session);
  });
}

}  // namespace oncepay
