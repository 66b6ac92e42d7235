#include "domain/attempt.h"

#include <gmock/gmock.h>

namespace oncepay::test {
namespace {

using Heard = Outcome::State;
using enum Attempt::State;
using enum OperationKind;

Attempt Doing(OperationKind kind, bool is_accepted = false) {
  return {.state = kind == kCapture ? kHeld : kOpen,
          .operation = Operation{.kind = kind, .is_accepted = is_accepted, .id = "op_2"}};
}

// The payment's status, and what is left of its operation.
std::string After(const Attempt& attempt, Heard heard, std::string_view operation_id = "op_2") {
  const std::optional<Attempt> after = Observe(attempt, {heard}, operation_id);
  if (!after) return "no news";
  const std::optional<Operation>& left = after->operation;
  return absl::StrCat(
      NameOf(StatusOf(*after)),
      left ? absl::StrCat(left->is_accepted ? " accepted " : " owed ", NameOf(left->kind)) : "");
}

TEST(Attempts, AnOperationLivesUntilItsFinalWord) {
  for (const OperationKind kind : {kCharge, kCapture, kCancel}) {
    EXPECT_EQ(After(Doing(kind), Heard::kReceived),
              absl::StrCat("PROCESSING accepted ", NameOf(kind)));
    EXPECT_EQ(After(Doing(kind, true), Heard::kReceived), "no news");
    EXPECT_EQ(After(Doing(kind, true), Heard::kSucceeded), "SUCCEEDED");
    EXPECT_EQ(After(Doing(kind, true), Heard::kAuthorized), "AUTHORIZED");
  }
  EXPECT_EQ(After(Doing(kCharge), Heard::kNeedsPayer), "REQUIRES_ACTION accepted charge");
}

TEST(Attempts, AWordOnAnEarlierOperationCannotEndALaterOne) {
  for (const char* named : {"op_1", ""}) {
    for (const Heard heard :
         {Heard::kAuthorized, Heard::kNeedsPayer, Heard::kWaiting, Heard::kReceived}) {
      EXPECT_EQ(After(Doing(kCapture), heard, named), "no news");
      EXPECT_EQ(After(Doing(kCancel, true), heard, named), "no news");
    }
    EXPECT_EQ(After(Doing(kCancel), Heard::kSucceeded, named), "SUCCEEDED") << "money has moved";
  }
  EXPECT_EQ(After(Doing(kCapture), Heard::kFailed, "op_1"), "no news");
  EXPECT_EQ(After(Doing(kCapture), Heard::kFailed, ""), "CANCELED");
}

TEST(Attempts, ACancelThatIsTooLateLeavesTheChargeWaiting) {
  EXPECT_EQ(After(Doing(kCancel), Heard::kWaiting), "PROCESSING accepted charge");
  EXPECT_EQ(After(Doing(kCharge, true), Heard::kNeedsPayer, ""), "no news");
}

TEST(Attempts, NothingFollowsAnEnd) {
  for (const Attempt::State state : {kCaptured, kFailed, kCanceled}) {
    for (size_t heard = 0; heard < kOutcomeNames.size(); ++heard)
      EXPECT_EQ(After({.state = state}, static_cast<Heard>(heard)), "no news");
  }
}

TEST(Operations, OnlyATryPastItsPreparationMayHaveMovedMoney) {
  EXPECT_FALSE((Operation{.tries = 0}.MayHaveMovedMoney()));
  EXPECT_FALSE((Operation{.is_preparing = true, .tries = 9}.MayHaveMovedMoney()));
  EXPECT_TRUE((Operation{.tries = 1}.MayHaveMovedMoney()));
  EXPECT_TRUE((Operation{.is_accepted = true}.MayHaveMovedMoney()));
}

}  // namespace
}  // namespace oncepay::test
