// A processor that cannot be read tells its story in pieces, which repeat, cross and go missing.

#include "domain/observe.h"

#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "domain/lifecycle.h"
#include "support/api.h"

namespace oncepay::test {
namespace {

using State = Outcome::State;

const Routing kNoAccounts({}, absl::Seconds(10));

Findings Hear(PaymentRecords& records, const Observation& observation) {
  return Must(Observe(records, observation, kNoAccounts, absl::Now()));
}

// Makes up what happens at the processor. The last word on each object is sure to arrive.
class Story {
 public:
  explicit Story(uint64_t seed) : random_(seed) {
    records.payment =
        Given<pb::Payment>(
            "id: 'pay_1' amount: 1000 processor: 'p' account: 'p' return_url: 'https://a' status: "
            "PAYMENT_STATUS_PROCESSING")
            .message;
    records.operations["pay_1"] = Operation{.resource_id = "pay_1", .tries = 1};
    TellPayment();
    for (int i = 0; end.state == State::kSucceeded && i < 6; ++i)
      Chance(70) ? TellRefund(i) : TellDispute(i);
    std::ranges::shuffle(pieces, random_);
  }

  bool Chance(uint64_t percent) { return random_() % 100 < percent; }

  PaymentRecords records;
  std::vector<Observation> pieces;
  Outcome end{State::kFailed};
  // By the processor's id.
  std::map<std::string, std::string> statuses;
  int64_t refunded = 0;
  int64_t pending = 0;
  int64_t disputed = 0;

 private:
  void Send(const Observation& piece, bool is_last) {
    for (int copies = static_cast<int>(random_() % 3) + (is_last ? 1 : 0); copies > 0; --copies)
      pieces.push_back(piece);
  }

  void TellPayment() {
    if (Chance(50))
      Send({Outcome{.state = State::kNeedsPayer,
                    .redirect_url = "https://b",
                    .expire_time = absl::Now()}},
           false);
    if (Chance(30)) Send({Outcome{State::kWaiting}}, false);
    const bool held = Chance(50);
    if (held) Send({Outcome{State::kAuthorized}}, false);
    end = Chance(70)   ? Outcome{State::kSucceeded, held ? 900 : 1000}
          : !held      ? Outcome{State::kFailed}
          : Chance(50) ? Outcome{State::kCanceled}
                       : Outcome{State::kAuthorized};
    Send({end}, true);
  }

  void TellRefund(int number) {
    const int64_t left = end.captured_amount - refunded - pending;
    if (left == 0) return;
    SeenRefund refund{{State::kWaiting, 0, "", absl::StrCat("re_", number)},
                      "",
                      Chance(30) ? left : 1 + static_cast<int64_t>(random_() % left)};
    std::vector<State> states = {State::kWaiting};
    if (Chance(80)) states.push_back(State::kSucceeded);
    if (Chance(30)) states.push_back(State::kFailed);
    for (const State state : states) {
      refund.outcome.state = state;
      Send({end, {refund}}, state == states.back());
    }
    refunded += states.back() == State::kSucceeded ? refund.amount : 0;
    pending += states.back() == State::kWaiting ? refund.amount : 0;
    statuses[refund.outcome.processor_reference] = states.back() == State::kWaiting  ? "PROCESSING"
                                                   : states.back() == State::kFailed ? "FAILED"
                                                                                     : "SUCCEEDED";
  }

  void TellDispute(int number) {
    std::vector<std::pair<bool, pb::DisputeStatus>> stages;
    if (Chance(40)) stages.emplace_back(true, pb::DISPUTE_STATUS_OPEN);
    if (!stages.empty() && Chance(50)) stages.emplace_back(true, pb::DISPUTE_STATUS_CLOSED);
    if (stages.empty() || Chance(50)) {
      stages.emplace_back(false, pb::DISPUTE_STATUS_OPEN);
      if (Chance(50)) stages.emplace_back(false, pb::DISPUTE_STATUS_LOST);
      if (Chance(50)) stages.emplace_back(false, pb::DISPUTE_STATUS_WON);
    }
    pb::Dispute dispute;
    dispute.set_processor_reference(absl::StrCat("du_", number));
    dispute.set_amount(1 + static_cast<int64_t>(random_() % 1200));
    for (const auto& stage : stages) {
      dispute.set_inquiry(stage.first);
      dispute.set_status(stage.second);
      dispute.set_withdrawn_amount(HoldsMoney(dispute) ? dispute.amount() : 0);
      Send({end, {}, {dispute}}, stage == stages.back());
    }
    if (!dispute.inquiry() && dispute.status() != pb::DISPUTE_STATUS_WON)
      disputed += dispute.amount();
    statuses[dispute.processor_reference()] = NameOf(dispute.status());
  }

  std::mt19937_64 random_;
};

// A shop that captures, cancels or refunds as the pieces come in. The processor takes none of it
// on.
void Meddle(Story& story) {
  PaymentRecords& records = story.records;
  const absl::StatusOr<Transition> refund = StartRefund(
      records.payment, absl::StrCat("ref_", records.refunds.size()), {}, "", kNoAccounts);
  if (refund.ok()) {
    records.payment = refund->payment;
    records.refunds.push_back(refund->refund.value());
  }
  if (story.end.state != State::kSucceeded && story.end.state != State::kCanceled) return;
  const absl::StatusOr<Transition> change =
      story.Chance(50) ? Capture(records.payment, {}, kNoAccounts)
                       : Cancel(records.payment, records.operations, kNoAccounts);
  if (!change.ok()) return;
  records.payment = change->payment;
  records.operations = change->operations;
}

TEST(Observe, EndsAsTheProcessorDoesInAnyOrderAndWithEventsOnlyForRealChanges) {
  std::set<std::string> types;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    Story story(seed);
    PaymentRecords& records = story.records;
    std::set<std::string> events;
    const auto hear = [&](const Observation& piece) {
      const Findings findings = Hear(records, piece);
      EXPECT_THAT(findings.discrepancies, ::testing::IsEmpty());
      for (const Transition& transition : findings.transitions) {
        EXPECT_EQ(CheckInvariants(transition), absl::OkStatus());
        EXPECT_TRUE(events.insert(transition.resource_id() + transition.event_type).second)
            << transition.event_type;
        types.insert(transition.event_type);
      }
      return findings.transitions.size();
    };
    for (const Observation& piece : story.pieces) {
      hear(piece);
      if (story.Chance(10)) Meddle(story);
    }
    for (const pb::Refund& refund : std::vector(records.refunds)) {
      if (!refund.external()) hear({.refunds = {{{State::kFailed}, refund.id()}}});
    }

    const std::map<State, std::string> names = {{State::kSucceeded, "SUCCEEDED"},
                                                {State::kAuthorized, "AUTHORIZED"},
                                                {State::kFailed, "FAILED"},
                                                {State::kCanceled, "CANCELED"}};
    ASSERT_EQ(NameOf(records.payment.status()), names.at(story.end.state));
    ASSERT_EQ(
        std::tuple(records.payment.captured_amount(), records.payment.refunded_amount(),
                   records.payment.pending_refund_amount(), records.payment.disputed_amount()),
        std::tuple(story.end.captured_amount, story.refunded, story.pending, story.disputed));
    std::map<std::string, std::string> statuses;
    for (const pb::Refund& refund : records.refunds) {
      if (refund.external()) statuses[refund.processor_reference()] = NameOf(refund.status());
    }
    for (const pb::Dispute& dispute : records.disputes)
      statuses[dispute.processor_reference()] = NameOf(dispute.status());
    ASSERT_EQ(statuses, story.statuses);
    for (const Observation& piece : story.pieces) ASSERT_EQ(hear(piece), 0);
  }
  EXPECT_EQ(types.size(), kEventTypes.size() - 6)
      << "all but payment.created, .capture_failed, .verified and those of saved methods";
}

TEST(Observe, CountsARefundThatWeReportedAsFailedAndSaysSo) {
  PaymentRecords records{
      Given<pb::Payment>(
          "id: 'pay_1' amount: 9 captured_amount: 9 status: PAYMENT_STATUS_SUCCEEDED")
          .message};
  records.refunds.push_back(
      Given<pb::Refund>("id: 'ref_1' amount: 4 status: REFUND_STATUS_FAILED").message);
  const Observation made{.refunds = {{{State::kSucceeded, 0, "", "re_1"}, "ref_1", 4}}};
  EXPECT_EQ(Hear(records, made).discrepancies.at(0).kind, "refunded_after_failure");
  EXPECT_EQ(records.payment.refunded_amount(), 4);
  EXPECT_EQ(records.refunds[0].status(), pb::REFUND_STATUS_FAILED);
  EXPECT_THAT(Hear(records, made).transitions, ::testing::IsEmpty());
}

}  // namespace
}  // namespace oncepay::test
