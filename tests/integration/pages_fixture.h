#pragma once

#include "absl/strings/match.h"
#include "integration/accounts_fixture.h"

namespace oncepay::test {

// One replica, whose flags describe an account at that processor.
class PagesTest : public AccountsTest {
 protected:
  static inline const std::string kOnPage =
      "currency: 'EUR' hosted_page: true return_url: 'https://shop.example/back?o=7' ";
  static inline const std::string kPage = "amount: 1000 " + kOnPage;
  static inline const std::string kSaving = "payer: 'ada-1815' save_payment_method: true ";
  static constexpr const char* kAdyensPath = "/processors/adyen/events";

  Api StartAt(const std::string& processor, const Strings& more = {}) {
    processor_ = processor;
    Strings flags = kWithSecretsKey + Strings{"--log-level=debug"} + more;
    if (processor == "adyen") flags = flags + adyen_.Flags();
    if (processor == "stripe")
      flags = flags + stripe_.Flags() +
              Strings{"--processor-rate=1000", "--stripe-webhook-secret",
                      std::string(StripeFake::kWebhookSecret)};
    Api api = Start(flags);
    if (processor == "adyen") adyen_.SendWebhooksTo({servers_[0].http_port()}, kAdyensPath);
    if (processor == "stripe")
      Await("the first sync", [&] { return sql_.Count(kRestingSyncs) == 2; });
    return api;
  }

  static HttpResponse Visit(const pb::Payment& payment, const std::string& form = "") {
    return Fetch({.url = payment.next_action().redirect_url(),
                  .method = form.empty() ? "GET" : "POST",
                  .body = form,
                  .deadline = absl::Now() + absl::Minutes(1)})
        .value();
  }
  int Decline(const pb::Payment& payment) const {
    return Visit(payment, processor_ == "stripe" ? "result=approve&card=pm_card_visa_chargeDeclined"
                          : processor_ == "adyen" ? "result=approve&card=adyen_refused_2"
                                                  : "result=decline")
        .status;
  }
  // As it is once its payer has come back.
  static pb::Payment PayOnPage(const Api& api, const std::string& fields) {
    const pb::Payment open = api.Pay("", fields);
    EXPECT_EQ(Visit(open, "result=approve").status, 303);
    return *api.WaitPastAction(open.id());
  }
  static std::string Save(const Api& api, const std::string& saving = kSaving) {
    const std::string id = PayOnPage(api, kPage + saving).id();
    Await("the method", [&] { return !api.Get(id)->saved_method().empty(); });
    return api.Get(id)->saved_method();
  }
  static pb::Payment Renew(const Api& api, const std::string& method,
                           const std::string& more = "") {
    return api.Pay(method, "amount: 700 currency: 'EUR' off_session: true " + more);
  }
  static void AwaitSummary(const Api& api, const std::string& id, const std::string& summary) {
    Await(summary, [&] { return Summary(*api.Get(id)) == summary; });
  }

  // Those of Stripe's events so far whose types start so.
  void HearFromStripe(std::string_view type = "") {
    for (const StripeBook::Event& event : stripe_.book().events) {
      if (event.type.starts_with(type)) {
        EXPECT_EQ(StripeFake::Deliver(servers_[0].http_port(), event.json), 200);
      }
    }
  }
  void AwaitMethodJobs() {
    Await("the jobs of methods", [&] {
      sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'method' AND lease IS NULL");
      return sql_.Count("jobs WHERE kind = 'method'") == 0;
    });
  }

  std::string processor_;
};

class AtEveryProcessor : public PagesTest, public ::testing::WithParamInterface<const char*> {};
inline const auto kProcessors = ::testing::Values("sandbox", "stripe", "adyen");
inline const auto kByName = [](const auto& named) { return std::string(named.param); };

}  // namespace oncepay::test
