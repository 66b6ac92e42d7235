// Stripe forgets a key after a day and repeats an error until then, so keys alone are not enough.
// Every try after the first reads what has happened before it moves money.

#include "adapters/stripe/send.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "adapters/payer_urls.h"
#include "adapters/stripe/page.h"

namespace oncepay {
namespace {

using AnswerKind = StripeResult::Kind;

class Try {
 public:
  Try(const Context& context, const Operation& operation, const Attempt& attempt,
      const pb::Payment& payment)
      : context_(context),
        operation_(operation),
        attempt_id_(attempt.id),
        payment_(payment),
        intent_{context, payment, attempt.reference, operation.kind} {}

  Task<Report> Run() const {
    if (operation_.kind == OperationKind::kCancel) {
      if (payment_.hosted_page()) co_return co_await SettleStripePage(intent_);
      co_return co_await ConcludeChange(co_await intent_.Cancel(/*abandons=*/false));
    }
    const std::optional<int64_t> scaled = ToStripeAmount(operation_.amount, payment_.currency());
    const bool is_capture = operation_.kind == OperationKind::kCapture;
    if (!scaled) {
      co_return Outcome{is_capture ? Outcome::State::kAuthorized : Outcome::State::kFailed, 0,
                        "amount_not_supported"};
    }
    const std::string amount = absl::StrCat(*scaled);
    if (operation_.kind == OperationKind::kRefund) co_return co_await Refund(amount);
    if (is_capture) co_return co_await Capture(amount);
    if (intent_.id.empty()) co_return co_await Prepare(amount);
    co_return co_await Confirm();
  }

 private:
  std::string KeyFor(std::string_view step) const { return absl::StrCat(operation_.id, "-", step); }
  StripeRequest ToIntent(std::string_view action) const {
    return {"POST", absl::StrCat(intent_.Path(), "/", intent_.id, "/", action)};
  }
  bool IsRetry() const { return operation_.tries > 1; }
  bool HasConfirmationToken() const { return payment_.payment_method().starts_with("ctoken_"); }

  // Makes a page or an unconfirmed intent. Neither moves money unless its id is stored.
  Task<Report> Prepare(const std::string& amount) const {
    const StripeRequest request =
        payment_.hosted_page() ? NewStripePage(payment_, attempt_id_, amount) : NewIntent(amount);
    const std::string& known = payment_.customer();
    if (!known.empty() || !payment_.save_payment_method()) {
      const StripeResult made = co_await Make(request, known);
      // Somebody may have deleted the payer's customer at Stripe.
      if (!payment_.save_payment_method() || made.code != "resource_missing" ||
          made.param != "customer")
        co_return ReportOfMade(made);
    }
    // The key is the payer's, so that two purchases at once make one customer.
    const auto customer = co_await PostStep<StripeRecord>(
        context_, operation_,
        StripeRequest("POST", "customers").With("metadata[oncepay_id]", context_.customer_name),
        absl::StrCat(context_.customer_name, "-", known));
    if (!customer.ok()) co_return ReportOfFailure(customer);
    Report report = ReportOfMade(co_await Make(request, customer.object.id));
    report.customer = customer.object.id;
    co_return report;
  }

  Task<StripeResult> Make(StripeRequest request, const std::string& customer) const {
    if (!customer.empty()) request.With("customer", customer);
    const std::string key =
        KeyFor(payment_.save_payment_method() ? "create-" + customer : "create");
    co_return co_await PostStep<StripeRecord>(context_, operation_, std::move(request), key);
  }

  Report ReportOfMade(const StripeResult& made) const {
    if (!made.ok()) return ReportOfFailure(made);
    if (payment_.hosted_page()) return ReportOfNewPage(context_, StripeSession::From(made.body));
    return Progress{StripeRecord::From(made.body).id};
  }

  StripeRequest NewIntent(const std::string& amount) const {
    // With neither, Stripe wants a promise that the method will not send the payer anywhere.
    const bool allows_redirects = !payment_.return_url().empty() || payment_.off_session();
    StripeRequest request("POST", intent_.Path());
    if (!payment_.verify_only()) {
      request.With("amount", amount)
          .With("currency", absl::AsciiStrToLower(payment_.currency()))
          .With("capture_method",
                payment_.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic");
      if (payment_.save_payment_method()) request.With("setup_future_usage", "off_session");
    }
    if (!HasConfirmationToken()) request.With("payment_method", payment_.payment_method());
    request.With("metadata[oncepay_id]", payment_.id());
    if (payment_.authorizes_first() || payment_.save_payment_method()) {
      // No other method is sure to be held and then released, or to renew under the same token.
      request.With("allowed_payment_method_types[0]", "card");
    } else {
      request.With("automatic_payment_methods[enabled]", "true")
          .With("automatic_payment_methods[allow_redirects]",
                allows_redirects ? "always" : "never");
    }
    if (!payment_.description().empty()) request.With("description", payment_.description());
    return request;
  }

  Task<IntentAnswer> SendConfirm() const {
    StripeRequest request = ToIntent("confirm");
    // Such a token asks for Stripe's script to authenticate the payer, and we need a redirect.
    if (HasConfirmationToken())
      request.With("confirmation_token", payment_.payment_method()).With("use_stripe_sdk", "false");
    if (!payment_.return_url().empty()) request.With("return_url", ShopUrlOf(payment_));
    if (payment_.off_session()) request.With("off_session", "true");
    request.With("expand[0]", intent_.Expansion());
    return PostStep<StripeIntent>(context_, operation_, request, KeyFor("confirm"));
  }

  Task<Report> Confirm() const {
    if (IsRetry()) {
      const IntentAnswer read = co_await intent_.Get();
      const StripeFailure too_late{std::string(kChargeTimedOut), ChargeTimedOut().failure_message};
      if (IntentAtStripe::IsAbandoned(read.object)) {
        StripeFailure cause;
        if (operation_.MayBegin()) {
          // The cancel has cleared the decline, but the key still has it.
          const IntentAnswer first = co_await SendConfirm();
          if (first.http_status == 402) cause = first.refusal;
        } else if (read.object.failure.code.empty()) {
          cause = too_late;
        }
        co_return co_await intent_.Conclude(read, cause);
      }
      if (!IsUnconfirmed(read.object)) co_return co_await intent_.Conclude(read);
      if (!operation_.MayBegin()) co_return co_await intent_.Abandon(too_late);
    }
    const IntentAnswer confirmed = co_await SendConfirm();
    if (confirmed.kind == AnswerKind::kRefused && confirmed.http_status == 402)
      co_return co_await intent_.Abandon(confirmed.refusal);
    co_return co_await ConcludeChange(confirmed);
  }

  static bool IsUnconfirmed(const StripeIntent& intent) {
    return intent.status == "requires_confirmation" ||
           (intent.status == "requires_payment_method" && intent.failure.code.empty());
  }

  Task<Report> Capture(const std::string& amount) const {
    if (IsRetry()) {
      const IntentAnswer read = co_await intent_.Get();
      if (read.object.status != "requires_capture") co_return co_await intent_.Conclude(read);
    }
    co_return co_await ConcludeChange(co_await AskStripe<StripeIntent>(
        context_, ToIntent("capture").With("amount_to_capture", amount).Keyed(KeyFor("capture"))));
  }

  Task<Report> ConcludeChange(IntentAnswer changed) const {
    const StripeFailure refusal = changed.refusal;
    if (changed.kind == AnswerKind::kRefused) changed = co_await intent_.Get();
    co_return co_await intent_.Conclude(changed, refusal);
  }

  Task<Report> Refund(const std::string& amount) const {
    if (IsRetry() || !operation_.reference.empty()) {
      const auto earlier = co_await ListAtStripe<StripeRefund>(
          context_, StripeRequest("GET", "refunds").With("payment_intent", intent_.id));
      if (!earlier.ok()) co_return Unknown{std::string(earlier.status().message())};
      const auto own = std::ranges::find(*earlier, operation_.refund_id(), &StripeRefund::local_id);
      if (own != earlier->end()) co_return OutcomeOfRefund(*own);
      if (!operation_.reference.empty()) co_return Unknown{"Stripe does not list the refund"};
    }
    constexpr const char* kPaused = "the refund awaits approval at Stripe";
    if (!operation_.MayBegin()) co_return Unknown{kPaused};
    const auto created = co_await AskStripe<StripeRefund>(
        context_, StripeRequest("POST", "refunds")
                      .With("payment_intent", intent_.id)
                      .With("amount", amount)
                      .With("metadata[oncepay_id]", operation_.refund_id())
                      .Keyed(KeyFor("refund")));
    if (created.IsPaused()) co_return Unknown{.cause = kPaused, .is_paused = true};
    co_return created.ok() ? OutcomeOfRefund(created.object) : ReportOfFailure(created);
  }

  const Context& context_;
  const Operation& operation_;
  const std::string& attempt_id_;
  const pb::Payment& payment_;
  const IntentAtStripe intent_;
};

}  // namespace

Task<Report> SendOperationToStripe(const Context& context, const Operation& operation,
                                   const Attempt& attempt, const pb::Payment& payment) {
  const Try one(context, operation, attempt, payment);
  co_return co_await one.Run();
}

}  // namespace oncepay
