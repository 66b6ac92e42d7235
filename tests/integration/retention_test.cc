#include "integration/fixture.h"
#include "support/receiver.h"

namespace oncepay::test {
namespace {

using Stub = pb::WebhookService::Stub;

class Retention : public ServerTest {
 protected:
  void Create(const Api& api, int count) {
    ASSERT_TRUE(api.Batch(Items(count, "amount: 1", keys_)).ok());
    keys_ += count;
    api.Events();
  }
  void Age(const std::string& which) {
    sql_.Run("UPDATE events SET created_at = '2020-01-01' WHERE " + which);
  }
  static int64_t First(const Api& api) {
    const auto page = api.Events();
    return page.ok() ? page->first_sequence() : std::stoll(page.ErrorMetadata("first_sequence"));
  }

  const Api api_{servers_
                     .emplace_back(schema_.url(),
                                   Strings{"--event-retention=30d", "--sweep-interval=20ms"},
                                   kWebhooksToLoopback)
                     .address()};
  int keys_ = 0;
};

TEST_F(Retention, OnlyAnOldStartOfAFeedGoesAndItsNumbersGoOn) {
  for (int i = 0; i < 3; ++i) Create(api_, 1000);
  const Api bob = api_.As("bob");
  Create(bob, 2);
  const std::string paid = bob.Events()->events(0).payment().id();
  Age("sequence <= 2500 OR sequence > 2600");
  Await("the deletion", [&] { return First(api_) == 2501 && First(bob) == 3; });
  EXPECT_EQ(sql_.Count("events"), 500);
  Await("the metric", [&] { return servers_[0].Metric("oncepay_pruned_events_total") == 2502; });
  EXPECT_EQ(api_.Events("after_sequence: 2499").outcome(), "OUT_OF_RANGE CURSOR_TOO_OLD");
  EXPECT_THAT(api_.Events("after_sequence: 2500 page_size: 1000")->events(), SizeIs(500));
  EXPECT_THAT(bob.Events("payment_id: '" + paid + "'")->events(), IsEmpty());
  ASSERT_TRUE(bob.Cancel("K", paid).ok());
  EXPECT_EQ(bob.Events("payment_id: '" + paid + "'")->events(0).sequence(), 3);
}

TEST_F(Retention, WhatAnActiveEndpointNeedsStays) {
  Receiver receiver;
  receiver.AnswerWith(500);
  Create(api_, 5);
  const std::string url = "url: '" + receiver.url() + "' ";
  const std::string id =
      "id: '" +
      api_.Call(&Stub::CreateWebhookEndpoint, url + "after_sequence: 2", "K")->endpoint().id() +
      "' ";
  Age("true");
  Await("the deletion", [&] { return First(api_) == 3; });
  Create(api_.As("witness"), 1);
  Age("user_id = 'witness'");
  Await("a later round", [&] { return First(api_.As("witness")) == 2; });
  EXPECT_EQ(First(api_), 3);
  EXPECT_EQ(api_.Call(&Stub::CreateWebhookEndpoint, url + "after_sequence: 1", "L").outcome(),
            "OUT_OF_RANGE CURSOR_TOO_OLD");

  ASSERT_TRUE(api_.Call(&Stub::PauseWebhookEndpoint, id, "K").ok());
  Await("the rest", [&] { return First(api_) == 6; });
  EXPECT_EQ(api_.Call(&Stub::ResumeWebhookEndpoint, id, "K").ErrorMetadata("first_sequence"), "6");
  EXPECT_TRUE(api_.Call(&Stub::ResumeWebhookEndpoint, id + "after_sequence: 5", "K").ok());
}

}  // namespace
}  // namespace oncepay::test
