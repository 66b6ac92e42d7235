// Stripe forgets a key after a day and repeats an error until then, so keys alone are not enough.
// Every try after the first reads what has happened before it moves money.

#include "adapters/stripe/send.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "adapters/stripe/intent.h"

namespace oncepay {
namespace {

using AnswerKind = StripeResult::Kind;

class Try {
 public:
  Try(const Context& context, const Operation& operation, const Attempt& attempt,
      const pb::Payment& payment)
      : context_(context),
        operation_(operation),

        payment_(payment),
        intent_{context, payment, attempt.reference, operation.kind} {}

  Task<Report> Run() const {
    if (operation_.kind == OperationKind::kCancel)
      co_return co_await ConcludeChange(co_await intent_.Cancel(/*abandons=*/false));
    const std::optional<int64_t> scaled = ToStripeAmount(operation_.amount, payment_.currency());
    const bool is_capture = operation_.kind == OperationKind::kCapture;
    if (!scaled) {
      co_return Outcome{is_capture ? Outcome::State::kAuthorized : Outcome::State::kFailed, 0,
                        "amount_not_supported"};
    }
    const std::string amount = absl::StrCat(*scaled);
    if (operation_.kind == OperationKind::kRefund) co_return co_await Refund(amount);
    if (is_capture) co_return co_await Capture(amount);
    if (intent_.id.empty()) co_return co_await CreateIntent(amount);
    co_return co_await Confirm();
  }

 private:
  std::string KeyFor(std::string_view step) const { return absl::StrCat(operation_.id, "-", step); }
  StripeRequest ToIntent(std::string_view action) const {
    return {"POST", absl::StrCat("payment_intents/", intent_.id, "/", action)};
  }
  bool IsRetry() const { return operation_.tries > 1; }
  bool IsManual() const { return payment_.capture_method() == pb::CAPTURE_METHOD_MANUAL; }

  // Goes on under a new key if the old one is stuck on an error. That is safe for an intent, which
  // Stripe charges once at most, and which is never confirmed unless its id is stored.
  Task<IntentAnswer> PostForIntent(StripeRequest request, std::string_view step) const {
    request.send_by = operation_.begin_by;
    IntentAnswer answer = co_await AskStripe<StripeIntent>(context_, request.Keyed(KeyFor(step)));
    if (answer.kind != AnswerKind::kStuck || !IsRetry()) co_return answer;
    request.Keyed(KeyFor(absl::StrCat(step, "-", operation_.tries)));
    co_return co_await AskStripe<StripeIntent>(context_, request);
  }

  static Outcome Failed(const StripeFailure& failure) {
    return {Outcome::State::kFailed, 0, failure.code.empty() ? "processor_error" : failure.code, "",
            failure.message};
  }

  // Unconfirmed, so it moves no money: only an intent whose id is stored is ever confirmed.
  Task<Report> CreateIntent(const std::string& amount) const {
    // With neither, Stripe wants a promise that the method will not send the payer anywhere.
    const bool allows_redirects = !payment_.return_url().empty() || payment_.off_session();
    StripeRequest request("POST", "payment_intents");
    request.With("amount", amount)
        .With("currency", absl::AsciiStrToLower(payment_.currency()))
        .With("payment_method", payment_.payment_method())
        .With("capture_method", IsManual() ? "manual" : "automatic")
        .With("metadata[oncepay_id]", payment_.id());
    if (payment_.authorizes_first()) {
      // No other method is sure to be held, and then released.
      request.With("allowed_payment_method_types[0]", "card");
    } else {
      request.With("automatic_payment_methods[enabled]", "true")
          .With("automatic_payment_methods[allow_redirects]",
                allows_redirects ? "always" : "never");
    }
    if (!payment_.customer().empty()) request.With("customer", payment_.customer());
    if (!payment_.description().empty()) request.With("description", payment_.description());
    const IntentAnswer created = co_await PostForIntent(request, "create");
    if (created.ok()) co_return Progress{created.object.id};
    if (created.kind == AnswerKind::kRefused) co_return Failed(created.refusal);
    co_return Unknown{created.error};
  }

  Task<IntentAnswer> SendConfirm() const {
    StripeRequest request = ToIntent("confirm");
    if (!payment_.return_url().empty())
      request.With("return_url",
                   AddToQuery(payment_.return_url(), {{"payment_id", payment_.id()}}));
    if (payment_.off_session()) request.With("off_session", "true");
    if (IsManual()) request.With("expand[0]", "latest_charge");
    return PostForIntent(request, "confirm");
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
    if (created.kind == AnswerKind::kRefused) co_return Failed(created.refusal);
    if (created.ok()) co_return OutcomeOfRefund(created.object);
    co_return Unknown{created.error};
  }

  const Context& context_;
  const Operation& operation_;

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
