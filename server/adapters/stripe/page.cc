#include "adapters/stripe/page.h"

#include "absl/strings/ascii.h"
#include "adapters/payer_urls.h"
#include "adapters/stripe/advice.h"
#include "base/crypto.h"
#include "base/text.h"

namespace oncepay {
namespace {

using SessionAnswer = StripeAnswer<StripeSession>;

Task<SessionAnswer> ReadSession(const IntentAtStripe& intent, bool expires) {
  const std::string path = "checkout/sessions/" + intent.payment.page_reference();
  const std::string expansion =
      (intent.payment.verify_only() ? "setup_intent." : "payment_intent.") + intent.Expansion();
  if (expires) {
    SessionAnswer expired =
        co_await AskStripe<StripeSession>(intent.context, StripeRequest("POST", path + "/expire")
                                                              .With("expand[0]", expansion)
                                                              .Keyed(NewId("expire_")));
    if (expired.kind != StripeResult::Kind::kRefused) co_return expired;
  }
  co_return co_await AskStripe<StripeSession>(
      intent.context, StripeRequest("GET", path).With("expand[0]", expansion));
}

// For an intent that has been neither approved nor taken on by a bank.
Report ReportOfUnpaid(const IntentAtStripe& intent, const StripeSession& session) {
  using enum Outcome::State;
  const pb::Payment& payment = intent.payment;
  const StripeIntent& seen = session.intent;
  const bool is_cancel = intent.kind == OperationKind::kCancel;
  if (session.status == "open") {
    if (is_cancel || IsOverdue(payment)) return Unknown{"Stripe has not closed the page"};
    return Outcome{kNeedsPayer};
  }
  if (session.status == "expired") {
    // A payer who is at their bank may yet pass there.
    if (!seen.id.empty() && seen.status != "canceled" && !payment.verify_only())
      return Unknown{"the page has expired, but its PaymentIntent's status is " + seen.status};
    return IsOverdue(payment) && !is_cancel ? PayerTimedOut(payment) : Outcome{kCanceled};
  }
  // As for a voucher, which the payer takes to a shop.
  if (seen.status == "requires_action") return Outcome{kWaiting, 0, "", seen.id};
  if (seen.status != "requires_payment_method") return intent.ReportOf(seen);
  // A debit has failed, and a session that is complete cannot be paid again.
  if (is_cancel) return Outcome{kCanceled, 0, "", seen.id};
  return Outcome{.state = kFailed,
                 .failure_code = seen.failure.code.empty() ? "processor_error" : seen.failure.code,
                 .processor_reference = seen.id,
                 .failure_message = seen.failure.message,
                 .advice = AdviceOn(seen.failure)};
}

}  // namespace

StripeRequest NewStripePage(const pb::Payment& payment, const std::string& attempt_id,
                            const std::string& amount) {
  const std::string currency = absl::AsciiStrToLower(payment.currency());
  const std::string intent = payment.verify_only() ? "setup_intent_data" : "payment_intent_data";
  // With no `expires_at`, which would have to be the same on every try: we expire it ourselves.
  StripeRequest request("POST", "checkout/sessions");
  request.With("mode", payment.verify_only() ? "setup" : "payment")
      .With("success_url", ShopUrlOf(payment))
      .With("metadata[oncepay_id]", payment.id())
      .With("metadata[oncepay_page]", attempt_id)
      .With(intent + "[metadata][oncepay_id]", payment.id())
      .With(intent + "[metadata][oncepay_page]", attempt_id);
  if (!payment.description().empty()) request.With(intent + "[description]", payment.description());
  if (payment.authorizes_first() || payment.save_payment_method())
    request.With("allowed_payment_method_types[0]", "card");
  if (payment.verify_only()) return request.With("currency", currency);

  const std::string_view name = absl::StripAsciiWhitespace(StartOf(payment.description(), 250));
  request.With("line_items[0][quantity]", "1")
      .With("line_items[0][price_data][currency]", currency)
      .With("line_items[0][price_data][unit_amount]", amount)
      .With("line_items[0][price_data][product_data][name]",
            name.empty() ? "Payment" : std::string(name))
      .With("adaptive_pricing[enabled]", "false")
      .With(intent + "[capture_method]",
            payment.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic");
  if (payment.save_payment_method()) request.With(intent + "[setup_future_usage]", "off_session");
  return request;
}

Report ReportOfNewPage(const Context& context, const StripeSession& session) {
  if (session.url.empty()) return Unknown{"Stripe's answer has no URL for the page"};
  return Outcome{
      .state = Outcome::State::kNeedsPayer,
      .redirect_url = session.url,
      .expire_time = std::min(absl::Now() + context.action_timeout,
                              session.expires_at > 0 ? absl::FromUnixSeconds(session.expires_at)
                                                     : absl::InfiniteFuture()),
      .page = session.id};
}

Task<Report> SettleStripePage(IntentAtStripe intent) {
  const bool is_cancel = intent.kind == OperationKind::kCancel;
  // We store an intent's id only once its page has been paid.
  const SessionAnswer answer =
      co_await ReadSession(intent, intent.id.empty() && (is_cancel || IsOverdue(intent.payment)));
  if (!answer.ok()) co_return Unknown{answer.error};
  const StripeIntent& seen = answer.object.intent;
  intent.id = seen.id;
  if (seen.status == "requires_capture" && is_cancel) {
    Report report = intent.ReportOf(co_await intent.Cancel(/*abandons=*/false));
    // Its approval has attached the card, which must now be removed.
    if (auto* outcome = std::get_if<Outcome>(&report)) outcome->method = seen.method;
    co_return report;
  }
  // While the page is open, a card that is being processed can yet be declined, and another tried.
  if (seen.status == "succeeded" || seen.status == "requires_capture" ||
      (seen.status == "processing" && answer.object.status != "open"))
    co_return intent.ReportOf(seen);
  co_return ReportOfUnpaid(intent, answer.object);
}

}  // namespace oncepay
