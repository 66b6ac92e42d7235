// A processor that cannot be read, and that reports late, twice and out of order.

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class LaterReports : public ServerTest {
 protected:
  void TearDown() override {
    EXPECT_EQ(sql_.Count("discrepancies"), 0);
    EXPECT_EQ(servers_.back().Metric(R"(oncepay_processor_looks_total{result="read"})"), -1);
  }
  void AwaitAccepted(const std::string& id) {
    Await("the receipt", [&] {
      return sql_.Count("jobs WHERE kind = 'operation' AND due_at IS NULL AND subject = '" + id +
                        "'") == 1;
    });
  }
  // With the words that will not come for days left out.
  void AwaitAllWords() {
    Await("the inbox", [&] {
      return sql_.Count("inbox WHERE about IS NOT NULL AND received_at < now() + '1 min'") == 0;
    });
  }

  const Api api_ = Start({"--sandbox-reports=later", "--action-timeout=2s"});
};

TEST_F(LaterReports, EveryOperationWaitsForItsOwnFinalWord) {
  const std::string id = api_.Authorize("pm_sandbox_ok").id();
  // The hold's second notification comes while the capture waits for its first.
  EXPECT_EQ(Summary(*api_.Wait(api_.Capture("K", id, 700)->payment().id())), "SUCCEEDED 700");
  EXPECT_EQ(api_.AwaitRefund(api_.Refund("K", id, 200)->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);
  AwaitAllWords();
  EXPECT_EQ(api_.EventTypes(),
            "payment.created payment.authorized payment.processing payment.succeeded "
            "refund.created refund.succeeded");
  EXPECT_EQ(sql_.Count("jobs WHERE kind = 'operation'"), 0);
}

TEST_F(LaterReports, RefusalsComeLaterToo) {
  const auto ends = AtOnce(6, [&](int i) {
    const Api api = api_.As(Key(i));
    const auto change = [&](const char* method, bool captures) {
      const std::string id = api.Authorize(method).id();
      EXPECT_TRUE(captures ? api.Capture("K", id).ok() : api.Cancel("K", id).ok());
      return *api.Wait(id);
    };
    if (i == 0) return Summary(api.Pay("pm_sandbox_declined"));
    if (i == 1) return Summary(change("pm_sandbox_capture_refused", true));
    if (i == 2) return Summary(change("pm_sandbox_hold_lapsed", true));
    if (i == 3) return Summary(change("pm_sandbox_ok", false));
    if (i == 4)
      return api
          .AwaitRefund(api.Refund("K", api.Pay("pm_sandbox_refund_fails").id())->refund().id())
          .failure_code();
    return Summary(*api.WaitPastAction(
        api.Pay("pm_sandbox_3ds", "amount: 1 return_url: 'https://a.example'").id()));
  });
  EXPECT_THAT(ends, ElementsAre("FAILED 0 card_declined", "AUTHORIZED 0 capture_refused",
                                "CANCELED 0 authorization_expired", "CANCELED 0", "refund_declined",
                                "FAILED 0 authentication_timed_out"));
}

TEST_F(LaterReports, ARefundOrADisputeThatComesBeforeItsChargesSuccessWaits) {
  const std::string refunded = api_.As("a").Pay("pm_sandbox_refunded_outside").id();
  const std::string disputed = api_.As("b").Pay("pm_sandbox_dispute_lost").id();
  AwaitAllWords();
  EXPECT_EQ(api_.As("a").Get(refunded)->refunded_amount(), 1000);
  EXPECT_EQ(api_.As("a").EventTypes(),
            "payment.created payment.succeeded refund.created refund.succeeded");
  EXPECT_EQ(api_.As("b").Get(disputed)->disputed_amount(), 1000);
  EXPECT_EQ(api_.As("b").EventTypes(),
            "payment.created payment.succeeded dispute.created dispute.lost");
  EXPECT_EQ(sql_.Value("SELECT count(*) FROM inbox a JOIN inbox b USING (attempt_reference) WHERE "
                       "a.local_id = '' AND "
                       "b.local_id <> '' AND a.received_at >= b.received_at"),
            "0")
      << "they were not early";
}

TEST_F(LaterReports, AnAcceptedCaptureOutlastsItsReplicaAndIsNotSentAgain) {
  const std::string id = api_.Authorize("pm_sandbox_ok").id();
  // Its word is held back.
  sql_.Run(R"(CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
                $$BEGIN NEW.received_at := now() + '1 hour'; RETURN NEW; END$$;
              CREATE TRIGGER held BEFORE INSERT ON inbox FOR EACH ROW EXECUTE FUNCTION hold())");
  ASSERT_TRUE(api_.Capture("K", id).ok());
  AwaitAccepted(id);
  EXPECT_EQ(api_.Cancel("K", id).outcome(), kWrongStatus);
  EXPECT_EQ(Oncepayd({"operations", "list", "--json"}).out, "[]\n");
  servers_[0].Kill();
  const Api other = Start({"--sandbox-reports=later"});
  sql_.Run(
      "UPDATE inbox SET received_at = now() WHERE state = 'succeeded';"
      "UPDATE jobs SET due_at = now(), lease = NULL WHERE kind = 'inbox'");
  EXPECT_EQ(Summary(*other.Wait(id)), "SUCCEEDED 1000");
  EXPECT_EQ(servers_[1].Metric(R"(oncepay_processor_attempts_total{result="waiting"})"), -1);
}

TEST_F(LaterReports, ACancelOfAnAcceptedChargeGivesWayToItsSuccess) {
  const std::string id =
      api_.Create("K", "amount: 1000 payment_method: 'pm_sandbox_ok'")->payment().id();
  Await("the receipt", [&] { return !api_.Get(id)->processor_reference().empty(); });
  const bool was_in_time = api_.Cancel("K", id).ok();
  EXPECT_EQ(Summary(*api_.Wait(id)),
            was_in_time ? "SUCCEEDED 1000 already_captured" : "SUCCEEDED 1000");
  AwaitAllWords();
  EXPECT_EQ(api_.EventTypes(), "payment.created payment.succeeded");
}

}  // namespace
}  // namespace oncepay::test
