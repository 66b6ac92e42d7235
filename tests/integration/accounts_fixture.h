#pragma once

#include "integration/fixture.h"
#include "support/accounts.h"
#include "support/adyen_fake.h"
#include "support/stripe_fake.h"

namespace oncepay::test {

class AccountsTest : public ServerTest {
 protected:
  static constexpr const char* kAdyenEvents = "/processors/adyen/nl/events";
  // For Api::Pay at the account that AddAdyen adds.
  static inline const std::string kAtAdyen =
      "amount: 1000 currency: 'EUR' account: 'nl' customer: 'shopper' ";

  ~AccountsTest() override {
    stripe_.Release();
    adyen_.SendWebhooksTo({}, "");
  }

  Api StartWithAccounts(const Strings& flags = {}) { return Start(kWithSecretsKey + flags); }
  void Add(const Api& api, const std::string& name,
           const Strings& flags = {"--processor=sandbox"}) {
    AddAccount(schema_.url(), name, flags);
    AwaitAccount(api, name);
  }
  Ran Accounts(const Strings& arguments) const {
    return Oncepayd(Strings{"accounts"} + arguments + kWithSecretsKey);
  }

  void AddAdyen(const Api& api) { Add(api, "nl", adyen_.Flags() + Strings{"--priority=1"}); }
  void SendAdyensWebhooks() { adyen_.SendWebhooksTo({servers_[0].http_port()}, kAdyenEvents); }
  int DeliverFromAdyen(const nlohmann::json& item) {
    return AdyenFake::Deliver(servers_[0].http_port(), kAdyenEvents, AdyenFake::Envelope({item}));
  }
  void AwaitInbox() {
    Await("the inbox", [&] { return sql_.Count("inbox WHERE about IS NOT NULL") == 0; });
  }

  static std::string Begin(const Api& api, const std::string& payment_method,
                           const std::string& more) {
    static std::atomic<int> keys = 0;
    return api.Create(Key(++keys), absl::StrCat("payment_method: '", payment_method, "' ", more))
        ->payment()
        .id();
  }
  static void AwaitAttempts(const Api& api, const std::string& id, const std::string& attempts) {
    std::string last;
    try {
      Await("the attempts", [&] { return (last = AttemptsOf(*api.Get(id))) == attempts; });
    } catch (const std::runtime_error&) {
      FAIL() << "The attempts are " << last << ", not " << attempts;
    }
  }
  static Strings DiscrepanciesOf(const Api& api) {
    Strings kinds;
    const auto listed = api.Discrepancies();
    for (const pb::Discrepancy& found : listed->discrepancies())
      kinds.push_back(found.account() + " " + found.kind());
    return kinds;
  }

  StripeFake stripe_;
  AdyenFake adyen_;
};

}  // namespace oncepay::test
