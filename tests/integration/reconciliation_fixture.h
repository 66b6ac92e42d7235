#pragma once

#include <nlohmann/json.hpp>

#include "integration/stripe_fixture.h"

namespace oncepay::test {

class Reconciliation : public StripeTest {
 protected:
  Ran Reconcile(const Strings& flags = {"--from=2020-01"}) const {
    return Oncepayd(Strings{"reconcile", "--json"} + stripe_.Flags() + flags);
  }
  // The kind, the user, both amounts and the processor's id of each discrepancy.
  Strings Found() const {
    const Ran ran = Reconcile();
    Strings found;
    for (const auto& one : nlohmann::json::parse(ran.out)) {
      found.push_back(
          absl::StrCat(one["kind"].get<std::string>(), " ", one["user"].get<std::string>(), " ",
                       one["processor_amount"].dump(), " ", one["expected_amount"].dump(), " ",
                       one["reference"].get<std::string>()));
    }
    EXPECT_EQ(ran.exit_code, found.empty() ? 0 : 1) << ran.err;
    return found;
  }
  // The kind, gross, fee, net, currency and any payout of each line.
  static Strings LinesOf(const Api& api, const std::string& filter = "") {
    const pb::ListSettlementsResponse page = *api.Settlements(filter);
    Strings lines;
    for (const pb::Settlement& line : page.settlements()) {
      lines.push_back(absl::StrCat(line.kind(), " ", line.gross_amount(), " ", line.fee_amount(),
                                   " ", line.net_amount(), " ", line.currency(),
                                   line.payout().empty() ? "" : " ", line.payout(),
                                   line.payout_failed() ? " failed" : ""));
    }
    return lines;
  }
  static pb::Payment Pay(const Api& api, const std::string& card = "pm_card_visa") {
    return api.Pay(card, "amount: 1000 currency: 'USD'");
  }
};

}  // namespace oncepay::test
