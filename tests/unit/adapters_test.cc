#include <gmock/gmock.h>

#include "adapters/adyen/report.h"
#include "adapters/health.h"
#include "adapters/stripe/advice.h"
#include "base/crypto.h"

namespace oncepay::test {
namespace {

TEST(Advice, ACodeThatWeDoNotKnowDoesNotFailOverAtStripe) {
  EXPECT_EQ(AdviceOn({"issuer_not_available"}), pb::FAILURE_ADVICE_RETRY_LATER);
  EXPECT_EQ(AdviceOn({"stolen_card"}), pb::FAILURE_ADVICE_NEVER_RETRY);
  EXPECT_EQ(AdviceOn({"generic_decline", "", "do_not_try_again"}), pb::FAILURE_ADVICE_NEVER_RETRY);
  for (const char* code : {"expired_card", "card_declined", "a_new_code"})
    EXPECT_EQ(AdviceOn({code}), pb::FAILURE_ADVICE_ASK_PAYER);
}

TEST(Health, AnAccountIsDownFromThreeFailedOrHangingRequestsUntilAnAnswer) {
  const absl::Time start = absl::UnixEpoch();
  const absl::Duration patience = absl::Seconds(10);
  for (const bool hangs : {false, true}) {
    Health health;
    for (int i = 0; i < 3; ++i) {
      EXPECT_FALSE(health.IsDown(start + absl::Hours(1), patience));
      health.NoteSent(start);
      if (!hangs) health.NoteEnded(/*was_answered=*/false);
    }
    EXPECT_EQ(health.IsDown(start + patience / 2, patience), !hangs);
    EXPECT_TRUE(health.IsDown(start + patience, patience));
    health.NoteEnded(/*was_answered=*/true);
    EXPECT_FALSE(health.IsDown(start + patience, patience));
  }
}

TEST(Sealing, OpensOnlyWholeAndWithItsKeyAndLabel) {
  const std::string key = Sha256("key");
  const std::string sealed = Seal(key, "eu", "secret");
  EXPECT_EQ(Unseal(key, "eu", sealed), "secret");
  EXPECT_NE(Seal(key, "eu", "secret"), sealed);
  EXPECT_EQ(Unseal(key, "us", sealed), std::nullopt);
  EXPECT_EQ(Unseal(Sha256("other"), "eu", sealed), std::nullopt);
  for (size_t i = 0; i < sealed.size(); ++i) {
    std::string altered = sealed;
    altered[i] ^= 1;
    EXPECT_EQ(Unseal(key, "eu", altered), std::nullopt);
    EXPECT_EQ(Unseal(key, "eu", sealed.substr(0, i)), std::nullopt);
  }
}

// Its columns are in another order than Adyen's default, and it has one for fees.
std::string ReadReportRow(std::string_view row) {
  const auto lines = ParseAdyenReport(
      absl::StrCat(
          "Type,Psp Reference,Modification Reference,Creation Date,TimeZone,Gross Currency,Gross "
          "Debit (GC),"
          "Gross Credit (GC),Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC)\n",
          row),
      "M_batch_1");
  if (!lines.ok()) return std::string(lines.status().message());
  const pb::Settlement& shown = lines->at(0).shown;
  return absl::StrCat(shown.kind(), " ", lines->at(0).moved, " as ", shown.currency(), " ",
                      shown.gross_amount(), "-", shown.fee_amount(), " at ",
                      ToRfc3339(ToTime(shown.create_time())).substr(0, 13));
}

TEST(AdyenReports, ALineIsInItsSettlementCurrencyOrElseItsFaultIsNamed) {
  EXPECT_EQ(ReadReportRow("Settled,P1,M1,2026-07-01 01:30:00,CEST,JPY,,1500,EUR,,9.1,0.25"),
            "charge 1500 as EUR 935-25 at 2026-06-30T23");
  EXPECT_EQ(ReadReportRow("Novel,,,2026-07-01 01:30:00,UTC,,,,KWD,1.005,,"),
            "other 0 as KWD -1005-0 at 2026-07-01T01");
  for (const auto& [row, cause] :
       {std::pair("Settled,P1,M1,2026-07-01 01:30:00,CET,EUR,,\"1,50\",EUR,,1.50,",
                  "Gross Credit (GC) is no amount"),
        {"Settled,P1,M1,2026-07-01 01:30:00,CET,,,1.50,EUR,,1.50,",
         "Gross Credit (GC) is no amount"},
        {"Settled,P1,M1,2026-07-01 01:30:00,CET,EUR,,1.50,,,1.50,", "Net Currency"},
        {"Settled,P1,M1,01/07/2026,CET,EUR,,1.50,EUR,,1.50,", "Creation Date"},
        {"Settled,P1,M1,2026-07-01 01:30:00,XYZ,EUR,,1.50,EUR,,1.50,", "TimeZone"},
        {"Settled,\"P1", "a quote is never closed"}})
    EXPECT_THAT(ReadReportRow(row),
                ::testing::AllOf(::testing::HasSubstr("line 2"), ::testing::HasSubstr(cause)));
}

}  // namespace
}  // namespace oncepay::test
