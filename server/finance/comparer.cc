#include "finance/comparer.h"

#include "finance/finance_sql.h"
#include "finance/settlements.h"
#include "processing/discrepancies.h"
#include "processing/observations.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr int64_t kPaymentsAtOnce = 500;
constexpr int kMostReadings = 4;

struct Comparison {
  OwnedId payment;
  absl::Time wanted_at;
  PaymentRecords records;
  std::vector<StatementLine> lines;
};

absl::StatusOr<std::vector<Comparison>> ReadNext(Session& session, const std::string& processor,
                                                 const SyncCursor& after) {
  std::vector<OwnedId> payments;
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Comparison> next,
      session.Query(finance_sql::kNextComparisons,
                    Params()
                        .Set("processor", processor)
                        .Set("payment_id", after.id)
                        .Set("user_id", after.user)
                        .Set("count", kPaymentsAtOnce),
                    [&](const Row& row) {
                      return Comparison{
                          payments.emplace_back(row.Text("user_id"), row.Text("payment_id")),
                          row.Time("wanted_at")};
                    }));
  if (next.empty()) return next;
  ABSL_ASSIGN_OR_RETURN(RecordsById all, ReadRecords(session, payments));
  ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, payments));
  for (Comparison& comparison : next) {
    comparison.records = std::move(all[comparison.payment]);
    comparison.lines = std::move(lines[comparison.payment]);
  }
  return next;
}

absl::Status End(Session& session, const std::string& processor,
                 const std::vector<const Comparison*>& done,
                 const std::vector<NewDiscrepancy>& found) {
  for (const NewDiscrepancy& discrepancy : found)
    ABSL_RETURN_IF_ERROR(RecordDiscrepancy(session, discrepancy));
  return session.Run(
      finance_sql::kEndComparisons,
      Params()
          .Set("processor", processor)
          .SetTable("found", found, Column("id", &NewDiscrepancy::id))
          .SetTable("done", done, Column("wanted_at", &Comparison::wanted_at),
                    Column("user_id", [](const Comparison* c) { return c->payment.first; }),
                    Column("payment_id", [](const Comparison* c) { return c->payment.second; })));
}

bool IsUnsettled(const pb::Payment& payment, absl::Time quiet_since) {
  // A charge that has yet to be answered cannot be read, and has an alert of its own.
  return (payment.processor_reference().empty() && payment.captured_amount() == 0) ||
         ToTime(payment.update_time()) > quiet_since;
}

bool AreTheSame(const std::vector<Discrepancy>& one, const std::vector<Discrepancy>& other) {
  const auto gist = [](const Discrepancy& d) {
    return std::tie(d.processor_reference, d.processor_amount, d.expected_amount);
  };
  return std::ranges::equal(one, other, {}, gist, gist);
}

}  // namespace

absl::Status WantComparisons(Session& session, const std::string& processor,
                             const std::vector<OwnedId>& payments) {
  if (payments.empty()) return absl::OkStatus();
  return session.Run(finance_sql::kWantComparisons, Wanted(payments).Set("processor", processor));
}

absl::StatusOr<bool> Comparer::Step(SyncCursor& cursor, absl::Time deadline) {
  const absl::Time start = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const std::vector<Comparison> next, pool_.Insist([&](Session& session) {
    return ReadNext(session, account_.name(), cursor);
  }));
  std::vector<const Comparison*> done;
  std::vector<NewDiscrepancy> found;
  for (bool has_verified = false; const Comparison& comparison : next) {
    const auto& [id, wanted_at, records, lines] = comparison;
    const bool differs = records.payment.processor() == account_.name() &&
                         (!Compare(records, lines).empty() || NamesUnknownDispute(records, lines));
    // Each that differs gets most of a step's time.
    if (differs && has_verified && absl::Now() - start > (deadline - start) / 10) break;
    cursor = {id.first, id.second};
    if (differs) {
      if (IsUnsettled(records.payment, start - patience_)) continue;
      has_verified = true;
      absl::StatusOr<std::vector<Discrepancy>> verified = Verify(id, deadline);
      if (!verified.ok()) {
        NoteUnread(id, verified.status());
        continue;
      }
      for (Discrepancy& one : *verified)
        found.push_back({std::move(one), account_.name(), id, records.payment.currency()});
    }
    done.push_back(&comparison);
    ++(records.payment.processor() == account_.name() ? counts_.compared : counts_.foreign);
  }
  if (done.empty()) return !next.empty();
  ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) {
    return session.Transact([&] { return End(session, account_.name(), done, found); });
  }));
  return !next.empty();
}

void Comparer::NoteUnread(const OwnedId& payment, const absl::Status& cause) {
  if (absl::IsInternal(cause)) LogIfFailed("compare a payment", cause);
  ++counts_.unread;
  Log(Level::kWarning, "a payment could not be compared with the processor's statement",
      {{"resource_id", payment.second}, {"cause", cause.message()}});
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::Verify(const OwnedId& payment,
                                                          absl::Time deadline) {
  std::vector<Discrepancy> last;
  for (int reading = 0; reading < kMostReadings; ++reading) {
    ABSL_RETURN_IF_ERROR(Mend(payment, deadline));
    ABSL_ASSIGN_OR_RETURN(std::vector<Discrepancy> found, CompareAnew(payment, deadline));
    if (found.empty() || AreTheSame(found, last)) return found;
    last = std::move(found);
  }
  return absl::AbortedError("it kept changing");
}

absl::StatusOr<PaymentRecords> Comparer::ReadRecordsOf(const OwnedId& payment) {
  ABSL_ASSIGN_OR_RETURN(RecordsById all, pool_.Insist([&](Session& session) {
    return ReadRecords(session, {payment});
  }));
  return std::move(all[payment]);
}

absl::Status Comparer::Mend(const OwnedId& payment, absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(const PaymentRecords records, ReadRecordsOf(payment));
  if (records.payment.processor_reference().empty() || !account_.adapter().abilities().can_read)
    return absl::OkStatus();
  const absl::StatusOr<Observation> seen =
      BlockOn(account_.adapter().Read(account_.NewContext(deadline, payment.second), records));
  // That the processor has never heard of it is for the comparison to report.
  if (!seen.ok()) return absl::IsNotFound(seen.status()) ? absl::OkStatus() : seen.status();
  return pool_.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, {payment}));
      ABSL_RETURN_IF_ERROR(observations.Observe(payment, *seen).status());
      return observations.Write(session);
    });
  });
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::CompareAnew(const OwnedId& payment,
                                                               absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(const PaymentRecords records, ReadRecordsOf(payment));
  absl::StatusOr<std::vector<StatementLine>> fetched = std::vector<StatementLine>();
  if (!records.payment.processor_reference().empty())
    fetched =
        BlockOn(account_.adapter().LinesOf(account_.NewContext(deadline, payment.second), records));
  if (!fetched.ok() && !absl::IsNotFound(fetched.status())) return fetched.status();
  return pool_.Insist([&](Session& session) -> absl::StatusOr<std::vector<Discrepancy>> {
    if (fetched.ok()) {
      ABSL_RETURN_IF_ERROR(session.Transact(
          [&] { return StoreLines(session, account_.name(), *fetched).status(); }));
    }
    ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, {payment}));
    return Compare(records, lines[payment]);
  });
}

}  // namespace oncepay
