#include "finance/comparer.h"

#include "absl/strings/str_split.h"
#include "finance/finance_sql.h"
#include "finance/settlements.h"
#include "processor/books.h"
#include "processor/discrepancies.h"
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

// The cursor is the last payment's id, and then its user.
absl::StatusOr<std::vector<Comparison>> ReadNext(Session& session, const std::string& processor,
                                                 const std::string& cursor) {
  const std::pair<std::string, std::string> after = absl::StrSplit(cursor, absl::MaxSplits(' ', 1));
  std::vector<OwnedId> payments;
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Comparison> next,
      session.Query(finance_sql::kNextComparisons,
                    Params()
                        .Set("processor", processor)
                        .Set("payment_id", after.first)
                        .Set("user_id", after.second)
                        .Set("count", kPaymentsAtOnce),
                    [&](const Row& row) {
                      return Comparison{
                          payments.emplace_back(row.Text("user_id"), row.Text("payment_id")),
                          row.Time("wanted_at")};
                    }));
  if (next.empty()) return next;
  ABSL_ASSIGN_OR_RETURN(RecordsById books, ReadRecords(session, payments));
  ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, payments));
  for (Comparison& comparison : next) {
    comparison.records = std::move(books[comparison.payment]);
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

absl::StatusOr<Continuation> Comparer::Step(const std::string& cursor, const Errand& errand) {
  const absl::Time start = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const std::vector<Comparison> next, pool_.Insist([&](Session& session) {
    return ReadNext(session, name_, cursor);
  }));
  Continuation rest{.has_more = !next.empty()};
  std::vector<const Comparison*> done;
  std::vector<NewDiscrepancy> found;
  for (bool has_verified = false; const Comparison& comparison : next) {
    const auto& [id, wanted_at, records, lines] = comparison;
    const bool differs = records.payment.processor() == name_ &&
                         (!Compare(records, lines).empty() || NamesUnknownDispute(records, lines));
    // Each that differs gets most of a step's time.
    if (differs && has_verified && absl::Now() - start > (errand.deadline - start) / 10) break;
    rest.cursor = absl::StrCat(id.second, " ", id.first);
    if (differs) {
      if (IsUnsettled(records.payment, start - patience_)) continue;
      has_verified = true;
      absl::StatusOr<std::vector<Discrepancy>> verified = Verify(id, errand);
      if (!verified.ok()) {
        NoteUnread(id, verified.status());
        continue;
      }
      for (Discrepancy& one : *verified)
        found.push_back({std::move(one), name_, id, records.payment.currency()});
    }
    done.push_back(&comparison);
    ++(records.payment.processor() == name_ ? counts_.compared : counts_.foreign);
  }
  if (done.empty()) return rest;
  ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) {
    return session.Transact([&] { return End(session, name_, done, found); });
  }));
  return rest;
}

void Comparer::NoteUnread(const OwnedId& payment, const absl::Status& cause) {
  if (absl::IsInternal(cause)) LogIfFailed("compare a payment", cause);
  ++counts_.unread;
  Log(Level::kWarning, "a payment could not be compared with the processor's statement",
      {{"resource_id", payment.second}, {"cause", cause.message()}});
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::Verify(const OwnedId& payment,
                                                          const Errand& errand) {
  std::vector<Discrepancy> last;
  for (int reading = 0; reading < kMostReadings; ++reading) {
    ABSL_RETURN_IF_ERROR(Mend(payment, errand));
    ABSL_ASSIGN_OR_RETURN(std::vector<Discrepancy> found, CompareAnew(payment, errand));
    if (found.empty() || AreTheSame(found, last)) return found;
    last = std::move(found);
  }
  return absl::AbortedError("it kept changing");
}

absl::StatusOr<PaymentRecords> Comparer::ReadRecordsOf(const OwnedId& payment) {
  ABSL_ASSIGN_OR_RETURN(RecordsById books, pool_.Insist([&](Session& session) {
    return ReadRecords(session, {payment});
  }));
  return std::move(books[payment]);
}

absl::Status Comparer::Mend(const OwnedId& payment, const Errand& errand) {
  ABSL_ASSIGN_OR_RETURN(const PaymentRecords records, ReadRecordsOf(payment));
  if (records.payment.processor_reference().empty()) return absl::OkStatus();
  const absl::StatusOr<Observation> seen = processor_.Look(records, errand);
  // That the processor has never heard of it is for the comparison to report.
  if (!seen.ok()) return absl::IsNotFound(seen.status()) ? absl::OkStatus() : seen.status();
  return pool_.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(Books books, Books::LockWhole(session, {payment}));
      ABSL_RETURN_IF_ERROR(books.Observe(payment, *seen));
      return books.Write(session);
    });
  });
}

absl::StatusOr<std::vector<Discrepancy>> Comparer::CompareAnew(const OwnedId& payment,
                                                               const Errand& errand) {
  ABSL_ASSIGN_OR_RETURN(const PaymentRecords records, ReadRecordsOf(payment));
  absl::StatusOr<std::vector<StatementLine>> fetched = std::vector<StatementLine>();
  if (!records.payment.processor_reference().empty())
    fetched = processor_.FetchLinesOf(records, errand);
  if (!fetched.ok() && !absl::IsNotFound(fetched.status())) return fetched.status();
  return pool_.Insist([&](Session& session) -> absl::StatusOr<std::vector<Discrepancy>> {
    if (fetched.ok()) {
      ABSL_RETURN_IF_ERROR(
          session.Transact([&] { return StoreLines(session, name_, *fetched).status(); }));
    }
    ABSL_ASSIGN_OR_RETURN(auto lines, ReadLinesOf(session, {payment}));
    return Compare(records, lines[payment]);
  });
}

}  // namespace oncepay
