#pragma once

#include "integration/fixture.h"
#include "support/stripe_fake.h"

namespace oncepay::test {

class StripeTest : public ServerTest {
 protected:
  using Fault = StripeFake::Fault;

  ~StripeTest() override { stripe_.Release(); }

  // Returns once the first sync and reconciliation are over. Unless `flags` ask for more, there is
  // no other.
  Api StartWithStripe(const Strings& flags = {}) {
    Api api =
        Start(stripe_.Flags() +
              Strings{"--stripe-webhook-secret", std::string(StripeFake::kWebhookSecret)} + flags);
    Await("the first sync", [&] { return sql_.Count(kRestingSyncs) == 2; });
    return api;
  }
  Api StartSyncing() { return StartWithStripe({"--processor-sync-interval=100ms"}); }

  int Deliver(std::string_view body) { return StripeFake::Deliver(servers_[0].http_port(), body); }
  // Every event so far, as a webhook. Returns once all that they ask for has been done.
  void DeliverAll() {
    for (const StripeBook::Event& event : stripe_.book().events)
      ASSERT_EQ(Deliver(event.json), 200);
    AwaitPolls();
  }
  void AwaitPolls() {
    Await("the polls", [&] { return sql_.Count(kPolls + " AND due_at < now() + '1 min'") == 0; });
  }
  void RefundOutside(const pb::Payment& payment, int amount) {
    stripe_.Edit([&](StripeBook& book) {
      ASSERT_EQ(book.Apply("refund", "",
                           {{"payment_intent", payment.processor_reference()},
                            {"amount", std::to_string(amount)}})
                    .status,
                200);
    });
  }

  StripeFake stripe_;
};

}  // namespace oncepay::test
