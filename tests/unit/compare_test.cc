#include "domain/compare.h"

#include <gmock/gmock.h>

#include "support/api.h"

namespace oncepay::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

PaymentRecords Paid(
    const std::string& fields = "captured_amount: 100 status: PAYMENT_STATUS_SUCCEEDED") {
  return {Given<pb::Payment>("amount: 100 currency: 'USD' processor_reference: 'pi' " + fields)
              .message};
}

StatementLine Line(const char* kind, const char* reference, int64_t gross,
                   const char* currency = "USD") {
  return {
      Given<pb::Settlement>(absl::StrCat("kind: '", kind, "' processor_reference: '", reference,
                                         "' gross_amount: ", gross, " currency: '", currency, "'"))
          .message,
      "pi", gross};
}

// Each difference's kind, reference, and the processor's amount and ours.
Strings Differences(const PaymentRecords& records, const std::vector<StatementLine>& lines) {
  Strings all;
  for (const Discrepancy& found : Compare(records, lines))
    all.push_back(absl::StrCat(found.kind, " ", found.processor_reference, " ",
                               found.processor_amount, " ", found.expected_amount));
  return all;
}

const StatementLine kCharged = Line("charge", "ch", 100);

TEST(Compare, AChargeMustBeBookedOnceAndInFull) {
  EXPECT_THAT(Differences(Paid(), {kCharged, Line("fee", "fee", -3)}), IsEmpty());
  EXPECT_THAT(Differences(Paid(), {}), ElementsAre("missing_money pi 0 100"));
  EXPECT_THAT(Differences(Paid(), {kCharged, kCharged}),
              ElementsAre("different_amount pi 200 100"));
  EXPECT_THAT(Differences(Paid(), {kCharged, Line("refund", "re", -5)}),
              ElementsAre("unknown_money re -5 0"));
}

TEST(Compare, WhatIsProcessingMayOrMayNotBeBooked) {
  const PaymentRecords processing = Paid("status: PAYMENT_STATUS_PROCESSING");
  EXPECT_THAT(Differences(processing, {}), IsEmpty());
  EXPECT_THAT(Differences(processing, {kCharged}), IsEmpty());
  EXPECT_THAT(Differences(processing, {kCharged, kCharged}),
              ElementsAre("different_amount pi 200 100"));
}

TEST(Compare, AChargeAfterAFailureStandsUntilItIsRefunded) {
  const PaymentRecords failed = Paid("status: PAYMENT_STATUS_FAILED");
  EXPECT_THAT(Differences(failed, {kCharged}), ElementsAre("charged_after_failure pi 100 0"));
  EXPECT_THAT(Differences(failed, {kCharged, Line("refund", "re", -100)}), IsEmpty());
}

TEST(Compare, ARefundThatHasFailedMustComeBack) {
  PaymentRecords records = Paid();
  records.refunds.push_back(
      Given<pb::Refund>("amount: 40 processor_reference: 're' status: REFUND_STATUS_FAILED")
          .message);
  const StatementLine refunded = Line("refund", "re", -40);
  EXPECT_THAT(Differences(records, {kCharged, refunded}), ElementsAre("missing_money re -40 0"));
  EXPECT_THAT(Differences(records, {kCharged, refunded, Line("refund_failure", "re", 40)}),
              IsEmpty());
}

TEST(Compare, ADisputeInAnotherCurrencyCountsByTheShareThatIsStillOut) {
  const pb::Dispute dispute =
      Given<pb::Dispute>(
          "amount: 100 currency: 'USD' processor_reference: 'du' status: DISPUTE_STATUS_LOST")
          .message;
  const StatementLine taken = Line("dispute", "du", -90, "EUR");
  EXPECT_EQ(WithdrawnBy(dispute, {}), 100);
  EXPECT_EQ(WithdrawnBy(dispute, {taken}), 100);
  EXPECT_EQ(WithdrawnBy(dispute, {taken, Line("dispute_reversal", "du", 45, "EUR")}), 50);
  EXPECT_EQ(WithdrawnBy(dispute, {taken, Line("dispute_reversal", "du", 87, "EUR")}), 0);
  EXPECT_TRUE(NamesUnknownDispute(Paid(), {taken}));
}

}  // namespace
}  // namespace oncepay::test
