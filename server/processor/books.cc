#include "processor/books.h"

#include <algorithm>

#include "processor/discrepancies.h"
#include "processor/processor_sql.h"

namespace oncepay {
namespace {

// Gives each row of `statement` to the book of its payment.
absl::Status ReadInto(Session& session, std::string_view statement, std::vector<OwnedId> payments,
                      RecordsById& books, void (*add)(const Row&, PaymentRecords&)) {
  if (payments.empty()) return absl::OkStatus();
  std::ranges::sort(payments);
  payments.erase(std::ranges::unique(payments).begin(), payments.end());
  return session.Run(statement, Wanted(payments), [&](const Row& row) {
    add(row, books[payments[row.Index(payments.size())]]);
  });
}

absl::Status ReadRefunds(Session& session, const std::vector<OwnedId>& payments,
                         RecordsById& books) {
  return ReadInto(
      session, processor_sql::kRefundsOf, payments, books,
      [](const Row& row, PaymentRecords& records) { records.refunds.push_back(ReadRefund(row)); });
}

absl::Status ReadDisputes(Session& session, const std::vector<OwnedId>& payments,
                          RecordsById& books) {
  return ReadInto(session, processor_sql::kDisputesOf, payments, books,
                  [](const Row& row, PaymentRecords& records) {
                    records.disputes.push_back(ReadDispute(row));
                  });
}

std::optional<absl::Duration> AdaptersWish(const Observation& observation) {
  if (observation.payment) return observation.payment->look_again;
  return observation.refunds.empty() ? std::nullopt : observation.refunds[0].outcome.look_again;
}

}  // namespace

absl::StatusOr<RecordsById> ReadRecords(Session& session, const std::vector<OwnedId>& payments) {
  RecordsById books;
  ABSL_RETURN_IF_ERROR(ReadInto(
      session, processor_sql::kGetPayments, payments, books,
      [](const Row& row, PaymentRecords& records) { records.payment = ReadPayment(row); }));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, payments, books));
  ABSL_RETURN_IF_ERROR(ReadDisputes(session, payments, books));
  return books;
}

absl::StatusOr<Books> Books::Lock(Session& session, const std::vector<OwnedId>& payments) {
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, payments));
  return Books(std::move(work));
}

absl::StatusOr<Books> Books::LockWhole(Session& session, const std::vector<OwnedId>& payments) {
  ABSL_ASSIGN_OR_RETURN(Books books, Lock(session, payments));
  ABSL_RETURN_IF_ERROR(books.AddRefunds(session, payments));
  ABSL_RETURN_IF_ERROR(ReadDisputes(session, payments, books.books_));
  ABSL_RETURN_IF_ERROR(ReadInto(
      session, processor_sql::kOwedBy, payments, books.books_,
      [](const Row& row, PaymentRecords& records) { records.owed = ReadOperationKind(row); }));
  return books;
}

absl::Status Books::AddRefunds(Session& session, const std::vector<OwnedId>& payments) {
  return ReadRefunds(session, payments, books_);
}

absl::Status Books::Observe(const OwnedId& payment, const Observation& observation,
                            std::optional<OperationKind> answered) {
  const auto& [user, id] = payment;
  if (Find(payment) == nullptr) return absl::InternalError("an observation has no payment");
  PaymentRecords& records = books_[payment];
  records.payment = *Find(payment);
  if (observation.is_answer) records.owed = answered;
  ABSL_ASSIGN_OR_RETURN(Findings findings, oncepay::Observe(records, observation));
  if (answered && findings.transitions.empty() && answered != OperationKind::kRefund)
    return absl::InternalError("an answer has settled nothing");
  for (Transition& transition : findings.transitions) {
    if (!answered && !transition.dispute) overtaken_.emplace_back(user, transition.resource_id());
    ABSL_RETURN_IF_ERROR(work_.Take(user, std::move(transition)).status());
  }
  for (Discrepancy& found : findings.discrepancies)
    discrepancies_.emplace_back(payment, std::move(found));

  records.payment = *Find(payment);
  const std::string& processor = records.payment.processor();
  if (const auto delay = AdaptersWish(observation))
    looks_.push_back({payment, processor, Urgency::kHinted, *delay});
  else if (const auto planned = NextLook(records, absl::Now()))
    looks_.push_back({payment, processor, Urgency::kPlanned, *planned});
  return absl::OkStatus();
}

absl::Status Books::Write(Session& session) const {
  if (!overtaken_.empty()) {
    ABSL_RETURN_IF_ERROR(session.Run(processor_sql::kDrop, Wanted(overtaken_)));
  }
  ABSL_RETURN_IF_ERROR(work_.Write(session));
  for (const auto& [id, found] : discrepancies_) {
    const pb::Payment& payment = *Find(id);
    ABSL_RETURN_IF_ERROR(
        RecordDiscrepancy(session, {found, payment.processor(), id, payment.currency()}));
  }
  return WantLooks(session, looks_);
}

}  // namespace oncepay
