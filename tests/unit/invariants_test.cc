// What the server checks of itself before it writes.

#include <gmock/gmock.h>

#include "base/pushback.h"
#include "domain/observe.h"
#include "postgres/row.h"
#include "support/api.h"

namespace oncepay::test {
namespace {

using State = Outcome::State;

pb::Payment Payment(const std::string& fields) {
  return Given<pb::Payment>("id: 'pay_1' amount: 100 processor: 'p' " + fields).message;
}

absl::Status SettleAndCheck(const std::string& fields, OperationKind kind, const Outcome& outcome) {
  PaymentRecords records{Payment(fields), {{"pay_1", Operation{.kind = kind, .id = "op_1"}}}};
  const absl::StatusOr<Findings> findings =
      Observe(records, {.payment = outcome, .operation_id = "op_1"}, Routing({}, absl::Seconds(10)),
              absl::Now());
  return findings.ok() ? CheckInvariants(findings->transitions.at(0)) : findings.status();
}

TEST(Invariants, AnAdaptersWordIsNotTakenOnTrust) {
  const std::string processing = "status: PAYMENT_STATUS_PROCESSING";
  EXPECT_TRUE(SettleAndCheck(processing, OperationKind::kCharge, {State::kSucceeded, 100}).ok());
  for (const absl::Status& status :
       {SettleAndCheck(processing, OperationKind::kCharge, {State::kSucceeded, 101}),
        SettleAndCheck(processing, OperationKind::kCharge, {State::kSucceeded, 0}),
        SettleAndCheck(processing, OperationKind::kCapture, {State::kFailed}),
        SettleAndCheck(processing, OperationKind::kCancel, {State::kNeedsPayer})})
    EXPECT_TRUE(absl::IsInternal(status)) << status;
}

TEST(Invariants, NoTransitionLeavesAPaymentProcessingWithNothingOwedOrRefundsTooMuch) {
  for (const char* fields :
       {"status: PAYMENT_STATUS_PROCESSING",
        "status: PAYMENT_STATUS_SUCCEEDED captured_amount: 50 refunded_amount: 51",
        "status: PAYMENT_STATUS_CANCELED captured_amount: 1"})
    EXPECT_TRUE(absl::IsInternal(CheckInvariants({"payment.created", Payment(fields)}))) << fields;
}

TEST(Rows, NeverGuessAValue) {
  const Row::Indexes names = {{"junk", 0}, {"null", 1}, {"position", 2}};
  const std::array<std::optional<std::string_view>, 3> values = {"1x", std::nullopt, "3"};
  const Row row(names, values);
  for (const char* column : {"junk", "null", "absent"}) {
    EXPECT_THROW(row.Int(column), UnreadableRow);
    EXPECT_THROW(row.Time(column), UnreadableRow);
    EXPECT_THROW(row.Bool(column), UnreadableRow);
    EXPECT_THROW(row.Bytea(column), UnreadableRow);
  }
  EXPECT_EQ(row.Index(3), 2);
  EXPECT_THROW(row.Index(2), UnreadableRow);
}

TEST(Pushbacks, GrowWithRefusalsDifferAndFade) {
  Pushback pushback;
  absl::Time now = absl::UnixEpoch();
  for (int attempt = 1; attempt < 5; ++attempt) now += pushback.Next(now);
  EXPECT_GT(now - absl::UnixEpoch(), absl::Seconds(2));
  std::set<absl::Duration> delays;
  for (int i = 0; i < 100; ++i) delays.insert(pushback.Next(now));
  EXPECT_GT(delays.size(), 50);
  EXPECT_LE(*delays.rbegin(), Pushback::kMost);
  EXPECT_LE(pushback.Next(now + absl::Hours(1)), Pushback::kLeast * 2);
}

}  // namespace
}  // namespace oncepay::test
