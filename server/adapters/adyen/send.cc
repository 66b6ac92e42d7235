// Nothing at Adyen can be read. So each operation keeps one idempotency key and one body, and is
// sent until that key has an answer. A charge is only ever a hold, under its attempt's own
// reference.

#include "adapters/adyen/send.h"

#include "adapters/adyen/client.h"
#include "adapters/adyen/declines.h"
#include "adapters/adyen/methods.h"
#include "adapters/payer_urls.h"
#include "base/text.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// Adyen may forget a key after a week.
constexpr absl::Duration kKeyLife = absl::Hours(6 * 24);

Outcome Refusal(State state, std::string code, std::string message) {
  return {state, 0, std::move(code), "", std::move(message)};
}

Outcome Refusal(State state, const AdyenAnswer& answer) {
  return Refusal(state, "adyen_error_" + Word(answer.body, "errorCode"),
                 Sentence(Member(answer.body, "message")));
}

// Nothing for a resultCode that asks for the payer, or that we do not know.
std::optional<Outcome> ResultOf(const Json& answer) {
  const std::string result = Word(answer, "resultCode");
  const std::string reference = Word(answer, "pspReference");
  if (result == "Refused" || result == "Cancelled" || result == "Error") return DeclineOf(answer);
  if (result == "Pending" || result == "Received")
    return Outcome{State::kWaiting, 0, "", reference};
  if (result == "Authorised" && !reference.empty())
    return Outcome{.state = State::kAuthorized,
                   .processor_reference = reference,
                   .method = {.summary = SomeCard()}};
  return std::nullopt;
}

class AdyenTry {
 public:
  AdyenTry(const Context& context, const Operation& operation, const Attempt& attempt,
           const pb::Payment& payment)
      : context_(context), operation_(operation), attempt_(attempt), payment_(payment) {}

  Task<Report> Run() const {
    const bool is_cancel = operation_.kind == OperationKind::kCancel;
    if (!is_cancel && operation_.tries > 1 && absl::Now() - operation_.create_time > kKeyLife)
      co_return Unknown{"Adyen may have forgotten its key, so it is not sent again"};
    if (!is_cancel && !Amount()) co_return Refusal(RefusedState(), "amount_not_supported", "");
    if (operation_.kind == OperationKind::kCharge && payment_.hosted_page())
      co_return co_await MakeLink();
    if (is_cancel && attempt_.reference.empty() && !payment_.page_reference().empty()) {
      // One that has been paid may refuse to expire. The cancel that follows sees to that.
      const AdyenRequest expire{.path = "paymentLinks/" + payment_.page_reference(),
                                .body = {{"status", "expired"}},
                                .method = "PATCH"};
      const AdyenAnswer expired = co_await AskAdyen(context_, expire);
      if (!expired.ok && !expired.is_refusal) co_return Unknown{expired.error};
    }
    if (is_cancel && payment_.verify_only()) co_return Outcome{State::kCanceled};
    if (operation_.kind == OperationKind::kCharge && payment_.customer().empty())
      co_return Refusal(State::kFailed, "customer_required",
                        "At Adyen, a payment method needs its customer.");

    // Another replica may have what this one lacks.
    if (operation_.kind == OperationKind::kCharge && HasPayer() &&
        !context_.public_url.starts_with(IsLiveAtAdyen(context_.credentials) ? "https://" : "http"))
      co_return Unknown{
          "a payer comes back from Adyen through --public-url, so set it to an https URL"};

    const AdyenRequest request =
        operation_.kind == OperationKind::kCharge ? Charge() : Modification();
    const AdyenAnswer answer = co_await AskAdyen(context_, request);
    if (answer.is_refusal) co_return Refusal(RefusedState(), answer);
    if (!answer.ok) co_return Unknown{answer.error};
    co_return operation_.kind == OperationKind::kCharge ? Charged(answer.body)
                                                        : Received(answer.body);
  }

 private:
  State RefusedState() const {
    const bool changes_hold =
        operation_.kind == OperationKind::kCapture || operation_.kind == OperationKind::kCancel;
    return changes_hold ? State::kAuthorized : State::kFailed;
  }

  std::optional<Json> Amount() const {
    const std::optional<int64_t> value = ToAdyenAmount(operation_.amount, payment_.currency());
    return value ? std::optional<Json>({{"currency", payment_.currency()}, {"value", *value}})
                 : std::nullopt;
  }

  bool HasPayer() const { return !payment_.return_url().empty(); }
  std::string PageAt(std::string_view path) const {
    return absl::StrCat(context_.public_url, path, attempt_.id, "/", PayerSealOf(payment_));
  }

  std::string Shopper() const {
    return payment_.customer().empty() ? context_.customer_name : payment_.customer();
  }

  // With no `expiresAt`, which would have to be the same on every try: we expire it ourselves.
  AdyenRequest Link() const {
    Json body = {{"merchantAccount", context_.credentials.merchant_account},
                 {"reference", attempt_.id},
                 {"amount", Amount().value()},
                 {"allowedPaymentMethods", Json::array({"scheme"})},
                 {"returnUrl", ShopUrlOf(payment_)}};
    if (!payment_.verify_only()) body["manualCapture"] = true;
    if (!payment_.description().empty()) body["description"] = StartOf(payment_.description(), 280);
    if (!Shopper().empty()) body["shopperReference"] = Shopper();
    if (payment_.save_payment_method()) {
      body["storePaymentMethodMode"] = "enabled";
      body["recurringProcessingModel"] = "UnscheduledCardOnFile";
    }
    return {"paymentLinks", std::move(body), operation_.id, operation_.begin_by};
  }

  // A link that is never shown does no harm, so a key that is stuck can be left behind.
  Task<Report> MakeLink() const {
    AdyenRequest request = Link();
    AdyenAnswer answer = co_await AskAdyen(context_, request);
    if (answer.is_stuck && operation_.tries > 1) {
      absl::StrAppend(&request.key, "-", operation_.tries);
      answer = co_await AskAdyen(context_, request);
    }
    if (answer.is_refusal) co_return Refusal(State::kFailed, answer);
    Outcome link{.state = State::kNeedsPayer,
                 .redirect_url = WebUrl(Member(answer.body, "url")),
                 .expire_time = absl::Now() + context_.action_timeout,
                 .page = Word(answer.body, "id")};
    if (!answer.ok || link.redirect_url.empty() || link.page.empty())
      co_return Unknown{answer.error};
    if (absl::Time end; absl::ParseTime(absl::RFC3339_full,
                                        Sentence(Member(answer.body, "expiresAt")), &end, nullptr))
      link.expire_time = std::min(*link.expire_time, end);
    Report report = link;
    if (payment_.save_payment_method()) report.customer = Shopper();
    co_return report;
  }

  AdyenRequest Charge() const {
    Json body = {{"merchantAccount", context_.credentials.merchant_account},
                 {"reference", attempt_.id},
                 {"amount", Amount().value()},
                 // The type keeps out whatever is no card, and so could not be held.
                 {"paymentMethod",
                  {{"type", "scheme"}, {"storedPaymentMethodId", payment_.payment_method()}}},
                 {"shopperReference", payment_.customer()},
                 {"shopperInteraction", "ContAuth"},
                 {"recurringProcessingModel",
                  payment_.off_session() ? "UnscheduledCardOnFile" : "CardOnFile"},
                 {"additionalData", {{"manualCapture", "true"}}},
                 // It is required even where nobody could return.
                 {"returnUrl", HasPayer() ? PageAt(kReturnPath) : "https://oncepay.invalid/"}};
    if (HasPayer()) {
      body["authenticationData"]["threeDSRequestData"]["nativeThreeDS"] = "disabled";
      // Adyen redirects only with this. We have not seen the browser, and its own page will.
      body["browserInfo"] = {{"acceptHeader", "text/html"}, {"colorDepth", 24},
                             {"javaEnabled", false},        {"language", "en"},
                             {"screenHeight", 800},         {"screenWidth", 1280},
                             {"timeZoneOffset", 0},         {"userAgent", "Mozilla/5.0"}};
    }
    return {"payments", std::move(body), operation_.id, operation_.begin_by};
  }

  Report Charged(const Json& answer) const {
    if (std::optional<Outcome> result = ResultOf(answer)) return *result;
    if (!Member(answer, "action").is_object())
      return Unknown{"Adyen's resultCode is " + Word(answer, "resultCode")};
    const std::string url = RedirectOf(Member(answer, "action"));
    if (url.empty() || !HasPayer())
      return Refusal(State::kFailed, "authentication_required",
                     "The payer must act, and cannot be redirected.");
    // With no pspReference, since the payment may get another.
    return Outcome{.state = State::kNeedsPayer,
                   .redirect_url = url,
                   .expire_time = absl::Now() + context_.action_timeout};
  }

  std::string RedirectOf(const Json& action) const {
    std::string url = WebUrl(Member(action, "url"));
    if (url.empty() || Word(action, "type") != "redirect") return "";
    if (Word(action, "method") != "POST") return url;
    Form form = {{"to", url}};
    for (const auto& [name, value] : Member(action, "data").items()) {
      if (value.is_string()) form.emplace_back(name, value.get<std::string>());
    }
    url = PageAt(kPostPath) + "#" + EncodeForm(form);
    return url.size() <= 8 * limits::kUrl ? url : "";
  }

  AdyenRequest Modification() const {
    Json body = {{"merchantAccount", context_.credentials.merchant_account}};
    if (operation_.kind == OperationKind::kCancel && attempt_.reference.empty()) {
      // A technical cancel. It may come too early, so its hold is canceled again if it surfaces.
      body["paymentReference"] = attempt_.id;
      return {"cancels", std::move(body), operation_.id};
    }
    body["reference"] = operation_.refund_id();
    if (operation_.kind != OperationKind::kCancel) body["amount"] = Amount().value();
    return {absl::StrCat("payments/", attempt_.reference, "/", NameOf(operation_.kind), "s"),
            std::move(body), operation_.id};
  }

  Report Received(const Json& answer) const {
    Outcome received{.state = State::kReceived, .receipt = Word(answer, "pspReference")};
    if (received.receipt.empty()) return Unknown{"Adyen's answer has no pspReference"};
    if (operation_.kind == OperationKind::kRefund) received.processor_reference = received.receipt;
    return received;
  }

  const Context& context_;
  const Operation& operation_;
  const Attempt& attempt_;
  const pb::Payment& payment_;
};

}  // namespace

Task<Report> SendOperationToAdyen(const Context& context, const Operation& operation,
                                  const Attempt& attempt, const pb::Payment& payment) {
  const AdyenTry one(context, operation, attempt, payment);
  co_return co_await one.Run();
}

Task<absl::StatusOr<std::vector<Notification>>> SendDetailsToAdyen(const Context& context,
                                                                   const Form& brought) {
  std::vector<Notification> heard;
  AdyenRequest request{"payments/details"};
  for (const auto& [name, value] : brought) {
    if (name == "redirectResult" || name == "MD" || name == "PaRes")
      request.body["details"][name] = value;
  }
  if (request.body.is_null()) co_return heard;
  request.key = DerivedId("details_", context.resource_id + EncodeForm(brought));
  const AdyenAnswer answer = co_await AskAdyen(context, request);
  if (!answer.ok && !answer.is_refusal) co_return absl::UnavailableError(answer.error);
  // A payer can bring another payment's result, so only Adyen may say whose it is. Where it does
  // not, its webhook will.
  const std::string attempt = Word(answer.body, "merchantReference", "_.");
  if (const std::optional<Outcome> result = ResultOf(answer.body);
      result && attempt.starts_with("pay_"))
    heard.push_back({request.key, attempt, SeenAttempt{*result}});
  co_return heard;
}

}  // namespace oncepay
