#include "processing/records.h"

#include "absl/status/status_macros.h"
#include "processing/processing_sql.h"

namespace oncepay {
namespace {

// Gives each row of `statement` to the records of its payment.
absl::Status ReadInto(Session& session, std::string_view statement, std::vector<OwnedId> payments,
                      RecordsById& into, void (*add)(const Row&, PaymentRecords&)) {
  if (payments.empty()) return absl::OkStatus();
  std::ranges::sort(payments);
  payments.erase(std::ranges::unique(payments).begin(), payments.end());
  return session.Run(statement, Wanted(payments),
                     [&](const Row& row) { add(row, into[payments[row.Index(payments.size())]]); });
}

}  // namespace

absl::Status ReadRefunds(Session& session, const std::vector<OwnedId>& payments,
                         RecordsById& into) {
  return ReadInto(
      session, processing_sql::kRefundsOf, payments, into,
      [](const Row& row, PaymentRecords& records) { records.refunds.push_back(ReadRefund(row)); });
}

absl::Status ReadDisputes(Session& session, const std::vector<OwnedId>& payments,
                          RecordsById& into) {
  return ReadInto(session, processing_sql::kDisputesOf, payments, into,
                  [](const Row& row, PaymentRecords& records) {
                    records.disputes.push_back(ReadDispute(row));
                  });
}

absl::StatusOr<RecordsById> ReadRecords(Session& session, const std::vector<OwnedId>& payments) {
  RecordsById all;
  ABSL_RETURN_IF_ERROR(ReadInto(
      session, processing_sql::kGetPayments, payments, all,
      [](const Row& row, PaymentRecords& records) { records.payment = ReadPayment(row); }));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, payments, all));
  ABSL_RETURN_IF_ERROR(ReadDisputes(session, payments, all));
  return all;
}

absl::StatusOr<absl::flat_hash_map<std::string, Referenced>> FindByReference(
    Session& session, std::string_view account, const std::vector<std::string>& references) {
  absl::flat_hash_map<std::string, Referenced> found;
  if (references.empty()) return found;
  ABSL_RETURN_IF_ERROR(session.Run(
      processing_sql::kFindByReference,
      Params()
          .Set("account", account)
          .SetTable("wanted", references, Column("reference", std::identity())),
      [&](const Row& row) {
        if (row.Bool("is_of_job") && found.contains(row.Text("reference"))) return;
        found[row.Text("reference")] = {OwnedId(row.Text("user_id"), PaymentIdOf(row.Text("id"))),
                                        row.String("id"), row.String("account"),
                                        row.String("status"), row.Bool("counts")};
      }));
  return found;
}

}  // namespace oncepay
