// What the Stripe stand-in refuses, by plain HTTP.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "support/rest.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using Fault = StripeFake::Fault;
using testing::ElementsAre;
using testing::SizeIs;

const std::string kCreate = "POST /v1/payment_intents";
const std::string kUsd = "amount=5000&currency=usd&";
const std::string kVisa = kUsd + "payment_method=pm_card_visa&";
const std::string kNever =
    "automatic_payment_methods[enabled]=true&automatic_payment_methods[allow_redirects]=never&";
const std::string kReturn = "return_url=https://shop.example&";
const std::string kRenew = "confirm=true&off_session=true&";

class StripeStandIn : public testing::Test {
 protected:
  RestAnswer Send(const std::string& line, const std::string& form = "", Metadata headers = {}) {
    headers.emplace("Authorization", absl::StrCat("Bearer ", api_key_));
    if (!headers.contains("Content-Type"))
      headers.emplace("Content-Type", "application/x-www-form-urlencoded");
    const std::string url = stripe_.url();
    return RestConnection(std::stoi(url.substr(url.rfind(':') + 1)))
        .Send(RenderRequest(line, headers, form))
        .Receive();
  }
  // The object's status, or else the error's HTTP status, code and parameter.
  std::string Try(const std::string& line, const std::string& form = "", Metadata headers = {}) {
    const RestAnswer answer = Send(line, form, std::move(headers));
    if (answer.status == 200) return answer.json().value("status", "ok");
    std::string outcome = std::to_string(answer.status);
    const Json error = answer.json()["error"];
    for (const char* name : {"code", "decline_code", "param"}) {
      if (error.contains(name)) absl::StrAppend(&outcome, " ", error[name].get<std::string>());
    }
    return outcome;
  }
  Json Get(const std::string& target) { return Send("GET /v1/" + target).json(); }
  std::string Pay(const std::string& more = "") {
    return Send(kCreate, kVisa + kRenew + more).json().at("id");
  }
  Strings IdsOf(const std::string& list) {
    Strings ids;
    for (const Json& item : Json(Get(list).at("data"))) ids.push_back(item["id"]);
    return ids;
  }
  static Strings AmountsOf(const Json& lines) {
    Strings amounts;
    for (const Json& line : lines)
      amounts.push_back(
          absl::StrCat(line["reporting_category"].get<std::string>(), " ", line["amount"].dump()));
    return amounts;
  }

  StripeFake stripe_;
  std::string_view api_key_ = StripeFake::kApiKey;
};

TEST_F(StripeStandIn, RefusesBadParametersOfANewIntent) {
  std::string many_keys;
  for (int i = 0; i < 51; ++i) absl::StrAppend(&many_keys, "metadata[", i, "]=v&");
  const std::string long_key = "metadata[" + std::string(41, 'k') + "]";
  const std::map<std::string, std::string> refusals = {
      {"currency=usd", "parameter_missing amount"},
      {"amount=50", "parameter_missing currency"},
      {"amount=1.5&currency=usd", "parameter_invalid_integer amount"},
      {"amount=49&currency=usd", "amount_too_small amount"},
      {"amount=17499&currency=huf", "amount_too_small amount"},
      {"amount=1000000000000&currency=usd", "amount_too_large amount"},
      {"amount=550&currency=isk", "amount"},
      {"amount=5124&currency=kwd", "amount"},
      {"amount=50&currency=USD", "currency"},
      {"amount=50&currency=iqd", "currency"},
      {kUsd + "colour=red", "parameter_unknown colour"},
      {kUsd + "customer=", "parameter_invalid_empty customer"},
      {kUsd + "customer=cus_none", "resource_missing customer"},
      {kUsd + "payment_method=pm_card_none", "resource_missing payment_method"},
      {kUsd + "capture_method=later", "capture_method"},
      {kUsd + "confirm=1", "confirm"},
      {kUsd + "payment_method_types[]=card",
       "payment_method_types_no_longer_supported payment_method_types"},
      {kUsd + "automatic_payment_methods[allow_redirects]=never",
       "parameter_missing automatic_payment_methods[enabled]"},
      {kUsd + kNever + "allowed_payment_method_types[]=card",
       "parameters_exclusive allowed_payment_method_types"},
      {kVisa + "off_session=true", "off_session"},
      {kVisa + kReturn, "return_url"},
      {kVisa + "confirm=true&return_url=shop", "url_invalid return_url"},
      {kVisa + kRenew + "setup_future_usage=off_session", "off_session"},
      {kUsd + "payment_method=pm_bank_debit&capture_method=manual",
       "payment_intent_incompatible_payment_method payment_method"},
      {kUsd + long_key + "=v", long_key},
      {kUsd + "metadata[k]=" + std::string(501, 'v'), "metadata[k]"},
      {kUsd + many_keys, "metadata"},
      {kUsd + "expand[]=amount", "expand[0]"}};
  for (const auto& [form, outcome] : refusals)
    EXPECT_EQ(Try(kCreate, form), "400 " + outcome) << form;
  EXPECT_THAT(stripe_.book().intents, SizeIs(0));
  EXPECT_EQ(Try(kCreate, "amount=30&currency=gbp"), "requires_payment_method");
  EXPECT_EQ(Try(kCreate, "{}", {{"Content-Type", "application/json"}}), "400");
  EXPECT_EQ(Try(kCreate, kUsd, {{"Stripe-Version", "latest"}}), "400");
  EXPECT_EQ(Try("POST /v1/payment_intents/pi_1/pay"), "404");
}

TEST_F(StripeStandIn, AConfirmationNeedsAReturnUrlUnlessNothingCanRedirect) {
  const auto confirm = [&](const std::string& at_create, const std::string& at_confirm) {
    const std::string id = Send(kCreate, kVisa + at_create).json().at("id");
    return Try(kCreate + "/" + id + "/confirm", at_confirm);
  };
  const std::string cards = "allowed_payment_method_types[0]=card";
  const std::string strict = "error_on_requires_action=true&";
  EXPECT_EQ(confirm("", ""), "400 return_url");
  EXPECT_EQ(confirm("", "off_session=false"), "400 return_url");
  EXPECT_EQ(confirm("", kReturn), "succeeded");
  EXPECT_EQ(confirm("", "off_session=true"), "succeeded");
  EXPECT_EQ(confirm(kNever, ""), "succeeded");
  EXPECT_EQ(confirm(cards, strict), "succeeded");
  EXPECT_EQ(confirm("", strict + "off_session=true"), "400 error_on_requires_action");
  EXPECT_EQ(confirm(kNever, strict), "400 error_on_requires_action");
  EXPECT_EQ(confirm("", kNever),
            "400 parameter_unknown automatic_payment_methods[allow_redirects]");
  EXPECT_EQ(stripe_.book().Charges(), 4);
}

TEST_F(StripeStandIn, TestCardsAnswerAsDocumented) {
  const auto pay = [&](const std::string& card, const std::string& how) {
    return Try(kCreate, absl::StrCat(kUsd, "payment_method=pm_card_", card, "&", how));
  };
  const std::string on_session = "confirm=true&" + kReturn;
  EXPECT_EQ(pay("threeDSecure2Required", on_session), "requires_action");
  EXPECT_EQ(Get("payment_intents/pi_1")["next_action"]["type"], "redirect_to_url");
  EXPECT_EQ(pay("authenticationRequired", kNever + "confirm=true"), "requires_action");
  EXPECT_EQ(Get("payment_intents/pi_2")["next_action"]["type"], "use_stripe_sdk");
  EXPECT_EQ(pay("visa_chargeDeclined", on_session), "402 card_declined generic_decline");
  EXPECT_EQ(Get("payment_intents/pi_3?expand[]=latest_charge")["latest_charge"]["status"],
            "failed");
  EXPECT_EQ(Try(kCreate + "/pi_3/confirm", kReturn), "400 payment_intent_unexpected_state");
  EXPECT_EQ(pay("chargeDeclinedExpiredCard", kRenew), "402 expired_card");
  EXPECT_EQ(pay("authenticationRequired", kRenew),
            "402 authentication_required authentication_required");
  EXPECT_EQ(pay("authenticationRequiredSetupForOffSession", kRenew), "succeeded");
}

TEST_F(StripeStandIn, ASavedMethodPaysOnlyForItsCustomer) {
  const std::string customer = Send("POST /v1/customers").json().at("id");
  const std::string whose = "customer=" + customer + "&";
  const std::string save = whose + "confirm=true&payment_method=pm_card_";
  EXPECT_EQ(Try("POST /v1/setup_intents", save + "visa"), "400 return_url");
  EXPECT_EQ(Try("POST /v1/setup_intents", kNever + save + "chargeDeclined"),
            "402 card_declined generic_decline");
  EXPECT_EQ(Try("POST /v1/setup_intents", kReturn + save + "authenticationRequired"),
            "requires_action");
  const std::string method =
      Send("POST /v1/setup_intents", kNever + save + "visa").json().at("payment_method");
  const std::string renewal = kUsd + kRenew + "payment_method=" + method + "&";
  stripe_.Edit([](StripeBook& book) { book.AddCustomer("cus_other"); });
  EXPECT_EQ(Try(kCreate, renewal), "400 payment_method");
  EXPECT_EQ(Try(kCreate, renewal + "customer=cus_other"), "400 payment_method");
  EXPECT_EQ(Try(kCreate, renewal + whose), "succeeded");
  EXPECT_EQ(Try(kCreate, renewal + whose), "succeeded");

  const std::string paypal = kUsd + "payment_method=pm_paypal_saved&";
  EXPECT_EQ(Try(kCreate, paypal + whose + kRenew), "succeeded");
  EXPECT_EQ(Try(kCreate, paypal + kRenew), "400 payment_method");
  EXPECT_EQ(Try(kCreate, paypal + whose + kRenew + kNever),
            "400 payment_intent_incompatible_payment_method payment_method");
  EXPECT_THAT(Try(kCreate, paypal + whose + kReturn + "confirm=true"),
              testing::StartsWith("400 paypal_risk_correlation_id_missing"));

  EXPECT_EQ(Try("DELETE /v1/customers/" + customer), "ok");
  EXPECT_EQ(Try("DELETE /v1/customers/" + customer), "404 resource_missing id");
  EXPECT_EQ(Try(kCreate, renewal + whose), "400 resource_missing customer");
  EXPECT_EQ(Try(kCreate, renewal), "400 payment_method");
}

TEST_F(StripeStandIn, CapturesCancelsAndRefundsKeepToTheirStatesAndAmounts) {
  const std::string intent = kCreate + "/" + Pay("capture_method=manual");
  const auto refund = [&](const std::string& more) {
    return Try("POST /v1/refunds", "payment_intent=pi_1&" + more);
  };
  EXPECT_EQ(refund(""), "400 charge_not_refundable");
  EXPECT_EQ(Try(intent + "/cancel", "cancellation_reason=automatic"), "400 cancellation_reason");
  EXPECT_EQ(Try(intent + "/capture", "amount_to_capture=5001"),
            "400 amount_too_large amount_to_capture");
  EXPECT_EQ(Try(intent + "/capture", "amount_to_capture=3000"), "succeeded");
  for (const char* verb : {"/capture", "/cancel", "/confirm"})
    EXPECT_EQ(Try(intent + verb), "400 payment_intent_unexpected_state");
  EXPECT_EQ(Try("POST /v1/refunds"), "400 parameter_missing payment_intent");
  EXPECT_EQ(refund("amount=0"), "400 parameter_invalid_integer amount");
  EXPECT_EQ(refund("amount=3001"), "400 amount");
  EXPECT_EQ(refund("amount=1000"), "succeeded");
  stripe_.Edit([](StripeBook& book) { book.OpenDispute("pi_1", 3000, "needs_response"); });
  EXPECT_EQ(refund(""), "400 charge_disputed");
  stripe_.Edit([](StripeBook& book) { book.MoveDispute("du_1", "won"); });
  EXPECT_EQ(refund(""), "succeeded");
  EXPECT_EQ(refund("amount=1"), "400 charge_already_refunded");
}

TEST_F(StripeStandIn, AKeyReplaysWhatWasExecutedAndNothingElse) {
  const Metadata key = {{"Idempotency-Key", "K"}};
  const std::string declined = kUsd + kRenew + "payment_method=pm_card_chargeDeclined";
  EXPECT_EQ(Try(kCreate, "amount=50", key), "400 parameter_missing currency");
  stripe_.Inject("", Fault::kLockTimeout);
  EXPECT_EQ(Try("GET /v1/account"), "ok");
  EXPECT_EQ(Try(kCreate, declined, key), "429 lock_timeout");
  stripe_.SetDown(true);
  EXPECT_EQ(Try(kCreate, declined, key), "503");
  stripe_.SetDown(false);
  const RestAnswer first = Send(kCreate, declined, key);
  const RestAnswer second = Send(kCreate, declined, key);
  EXPECT_EQ(second.status, 402);
  EXPECT_EQ(second.body, first.body);
  EXPECT_TRUE(second.headers.contains("idempotent-replayed"));
  EXPECT_EQ(Send(kCreate, kVisa, key).json()["error"]["type"], "idempotency_error");
  EXPECT_EQ(Try("GET /v1/payment_intents/pi_1", "", key), "requires_payment_method");
  EXPECT_EQ(Try(kCreate + "/pi_1/cancel", "", {{"Idempotency-Key", "L"}}), "canceled");
  EXPECT_EQ(Try(kCreate + "/pi_2/cancel", "", {{"Idempotency-Key", "L"}}), "400");
  EXPECT_EQ(Try(kCreate, kVisa, {{"Idempotency-Key", std::string(256, 'k')}}), "400");
  EXPECT_THAT(stripe_.book().intents, SizeIs(1));
}

TEST_F(StripeStandIn, APausedRequestHappensOnceItIsApproved) {
  const std::string form = "payment_intent=" + Pay();
  stripe_.Inject("refund", Fault::kApprovalRequired);
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(Try("POST /v1/refunds", form, {{"Idempotency-Key", "K"}}), "400 approval_required");
  EXPECT_THAT(IdsOf("refunds"), ElementsAre());
  EXPECT_EQ(stripe_.ApprovePaused(), 1);
  EXPECT_THAT(IdsOf("refunds"), ElementsAre("re_1"));
}

TEST_F(StripeStandIn, EachAccountAndModeHasItsOwnBook) {
  const std::string read = "GET /v1/payment_intents/" + Pay();
  api_key_ = StripeFake::kOtherAccountsKey;
  EXPECT_EQ(Get("account")["id"], StripeFake::kOtherAccount);
  Pay();
  EXPECT_EQ(Try(read), "404 resource_missing id");
  EXPECT_EQ(Try("GET /v1/events?starting_after=evt_0"), "400 resource_missing starting_after");

  api_key_ = StripeFake::kLiveKey;
  EXPECT_EQ(Get("account")["id"], StripeFake::kAccount);
  EXPECT_EQ(Try(kCreate, kVisa), "400 resource_missing payment_method");
  stripe_.Edit([](StripeBook& book) { book.AddMethod("pm_real", "pm_card_visa"); }, api_key_);
  const std::string charge = kUsd + kRenew + "payment_method=pm_real";
  EXPECT_EQ(Send(kCreate, charge).json()["livemode"], true);
  EXPECT_EQ(Try(kCreate, charge), "400 payment_method");

  api_key_ = StripeFake::kRestrictedKey;
  EXPECT_EQ(Try("GET /v1/account"), "403");
  EXPECT_EQ(Try(read), "succeeded");
  stripe_.RevokeKey(api_key_);
  EXPECT_EQ(Try(read), "401");
  api_key_ = StripeFake::kRotatedKey;
  EXPECT_EQ(Try(read), "succeeded");
  EXPECT_EQ(stripe_.requests().back().api_key, api_key_);
}

TEST_F(StripeStandIn, TheDocumentedLimitsRefuseAFloodOfOneEndpoint) {
  stripe_.UseDocumentedLimits();
  api_key_ = StripeFake::kLiveKey;
  RestAnswer answer;
  int sent = 0;
  for (; sent < 5000 && answer.status != 429; ++sent) answer = Send("GET /v1/events");
  EXPECT_EQ(answer.headers["stripe-rate-limited-reason"], "endpoint-rate");
  EXPECT_GT(sent, 25);
  const auto [accepted, refused, reads] = stripe_.traffic();
  EXPECT_EQ(accepted, sent - 1);
  EXPECT_EQ(refused, 1);
  EXPECT_EQ(reads, sent);
  EXPECT_EQ(Try("GET /v1/refunds"), "ok");
}

TEST_F(StripeStandIn, ListsArePagedAndBounded) {
  for (int i = 0; i < 11; ++i) Pay();
  EXPECT_THAT(IdsOf("balance_transactions"), SizeIs(10));
  EXPECT_THAT(IdsOf("balance_transactions?limit=2&starting_after=txn_5"),
              ElementsAre("txn_4", "txn_3"));
  EXPECT_THAT(IdsOf("balance_transactions?limit=2&ending_before=txn_5"),
              ElementsAre("txn_7", "txn_6"));
  std::string types;
  for (int i = 0; i < 21; ++i) absl::StrAppend(&types, "types[]=t", i, "&");
  stripe_.Edit([](StripeBook& book) { book.balance.PayOut("in_progress"); });
  const std::map<std::string, std::string> refusals = {
      {"events?limit=101", "parameter_invalid_integer limit"},
      {"events?" + types, "types"},
      {"events?type=a&types[]=b", "parameters_exclusive type"},
      {"events?starting_after=evt_1&ending_before=evt_0", "parameters_exclusive starting_after"},
      {"refunds?payment_intent=pi_none", "resource_missing payment_intent"},
      {"refunds?expand[]=charge", "expand[0]"},
      {"refunds?expand[]=data.charge.payment_intent.latest_charge.customer", "expand[0]"},
      {"disputes?expand[]=data.balance_transactions", "expand[0]"},
      {"balance_transactions?payout=po_1&source=ch_1", "parameters_exclusive payout"},
      {"balance_transactions?payout=po_1", "payout_reconciliation_not_ready payout"}};
  for (const auto& [list, outcome] : refusals)
    EXPECT_EQ(Try("GET /v1/" + list), "400 " + outcome) << list;
}

TEST_F(StripeStandIn, ADisputeCarriesItsLines) {
  stripe_.Edit([intent = Pay()](StripeBook& book) {
    book.MoveDisputeFunds(book.OpenDispute(intent, 5000, "lost"), 2000);
    book.MoveDisputeFunds(book.OpenDispute(intent, 5000, "prevented"), -5000);
    book.balance.settlement_currency = "eur";
    book.ChangeDisputeAmount(book.OpenDispute(intent, 4000, "needs_response"), 4040);
  });
  const auto lines = [&](const std::string& id) {
    return AmountsOf(Get("disputes/" + id)["balance_transactions"]);
  };
  EXPECT_THAT(lines("du_1"), ElementsAre("dispute -5000", "dispute_reversal 2000"));
  EXPECT_THAT(lines("du_2"), ElementsAre("dispute -5000"));
  EXPECT_THAT(lines("du_3"), ElementsAre("dispute -5000", "dispute -50"));
}

TEST_F(StripeStandIn, AnOlderClientsPartialCaptureShowsItsRestAsARefund) {
  stripe_.Edit([intent = Pay("capture_method=manual")](StripeBook& book) {
    book.CaptureAsOlderClient(intent, 3000);
  });
  const Json charge = Get("charges/ch_1?expand[]=refunds.data.balance_transaction");
  EXPECT_EQ(charge["amount_captured"], 3000);
  EXPECT_EQ(charge["amount_refunded"], 2000);
  EXPECT_EQ(charge["refunds"]["data"][0]["balance_transaction"]["type"], "refund");
  EXPECT_THAT(AmountsOf(Get("balance_transactions")["data"]),
              ElementsAre("partial_capture_reversal -2000", "charge 5000"));
  EXPECT_EQ(Send("POST /v1/refunds", "charge=ch_1").json()["amount"], 3000);
}

TEST_F(StripeStandIn, APayoutIsTheNetOfItsLinesInOneCurrency) {
  Pay();
  ASSERT_EQ(Try(kCreate, kUsd + kRenew + "payment_method=pm_bank_debit"), "processing");
  stripe_.Edit([](StripeBook& book) {
    book.EndDebit("pi_2", /*succeeds=*/false);
    book.balance.BookOwn("fee", -700, "eur");
    book.balance.BookOwn("network_cost", -1200);
    book.balance.PayOut();
  });
  const Json lines = Get("balance_transactions?payout=po_1&expand[]=data.source")["data"];
  EXPECT_THAT(AmountsOf(lines), ElementsAre("payout -3620", "network_cost -1200",
                                            "charge_failure -5000", "charge 5000", "charge 5000"));
  EXPECT_EQ(lines[0]["source"]["amount"], 3620);
}

}  // namespace
}  // namespace oncepay::test
