// Stripe forgets a key after a day and repeats a 500 until then, so keys alone are not enough.
// Every attempt after the first reads what has happened before it sends anything.
#include "processor/stripe/stripe.h"

#include <atomic>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/thread_pool.h"
#include "processor/stripe/answer.h"

namespace oncepay {
namespace {

constexpr int kThreads = 64;
constexpr int kMostRefundPages = 100;
constexpr std::string_view kVersion = "2026-12-16.endive";
// The cancellation_reason of an intent that a charge has given up on.
constexpr std::string_view kAbandoned = "abandoned";

using Kind = StripeAnswer::Kind;
using State = Outcome::State;

class Attempt {
 public:
  Attempt(const StripeOptions& options, Throttle& throttle, const std::atomic<bool>& abandon,
          const Operation& operation)
      : options_(options),
        throttle_(throttle),
        abandon_(abandon),
        operation_(operation),
        payment_(operation.payment),
        intent_(operation.kind == OperationKind::kCharge ? operation.reference
                                                         : payment_.processor_reference()) {}

  Report Run() const {
    if (operation_.kind == OperationKind::kCancel) return ChangeHold("cancel", {});
    const std::optional<int64_t> scaled = ToStripeAmount(operation_.amount, payment_.currency());
    if (!scaled) {
      return Outcome{
          operation_.kind == OperationKind::kCapture ? State::kAuthorized : State::kFailed, 0,
          "amount_not_supported"};
    }
    const std::string amount = absl::StrCat(*scaled);
    if (operation_.kind == OperationKind::kRefund) return Refund(amount);
    if (operation_.kind == OperationKind::kCapture)
      return ChangeHold("capture", {{"amount_to_capture", amount}});
    return intent_.empty() ? CreateIntent(amount) : Confirm();
  }

 private:
  // A POST if there is a `step`, which goes into its idempotency key.
  StripeAnswer Send(std::string_view path, Form form = {}, std::string_view step = "") const {
    HttpRequest request{.url = absl::StrCat(absl::StripSuffix(options_.url, "/"), "/v1/", path),
                        .post = !step.empty(),
                        .form = std::move(form),
                        .headers = {"Authorization: Bearer " + options_.api_key,
                                    absl::StrCat("Stripe-Version: ", kVersion)},
                        .deadline = operation_.deadline,
                        .abandon = &abandon_};
    if (request.post)
      request.headers.push_back(absl::StrCat("Idempotency-Key: ", operation_.id, "-", step));
    // A little at a time, so that a shutdown need not wait.
    while (!throttle_.Acquire(operation_.bulk, absl::Now() + absl::Milliseconds(500))) {
      if (abandon_ || absl::Now() >= operation_.deadline)
        return {.error = "the request's turn under --processor-rate did not come"};
    }
    StripeAnswer answer = ReadStripeAnswer(Fetch(request));
    if (answer.http_status == 429) throttle_.NoteRefusal(absl::Now());
    return answer;
  }
  StripeAnswer GetIntent() const { return Send("payment_intents/" + intent_); }
  StripeAnswer PostToIntent(std::string_view action, Form form) const {
    return Send(absl::StrCat("payment_intents/", intent_, "/", action), std::move(form), action);
  }
  bool IsRetry() const { return operation_.attempt > 1; }
  bool IsHopeless(const StripeAnswer& answer) const {
    return answer.kind == Kind::kRefused || (answer.kind == Kind::kStuck && IsRetry());
  }
  Outcome Failed(std::string code) const {
    return {State::kFailed, 0, std::move(code), operation_.reference};
  }
  static std::string FailureCode(const StripeAnswer& answer) {
    return answer.kind == Kind::kRefused ? answer.error : "processor_error";
  }

  // Unconfirmed, so it moves no money: only an intent whose id is stored is ever confirmed.
  Report CreateIntent(const std::string& amount) const {
    Form form = {{"amount", amount},
                 {"currency", absl::AsciiStrToLower(payment_.currency())},
                 {"payment_method", payment_.payment_method()},
                 {"capture_method",
                  payment_.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic"},
                 {"automatic_payment_methods[enabled]", "true"},
                 {"automatic_payment_methods[allow_redirects]", "never"},
                 {"metadata[oncepay_id]", payment_.id()}};
    if (!payment_.customer().empty()) form.emplace_back("customer", payment_.customer());
    if (!payment_.description().empty()) form.emplace_back("description", payment_.description());
    const StripeAnswer created = Send("payment_intents", std::move(form), "create");
    if (created.ok()) return Progress{created.object.id};
    if (IsHopeless(created)) return Failed(FailureCode(created));
    return Unknown{created.error};
  }

  Report Confirm() const {
    if (IsRetry()) {
      const StripeAnswer intent = GetIntent();
      if (!IsUnconfirmed(intent)) return ReportCharge(intent);
    }
    const StripeAnswer confirmed = PostToIntent("confirm", {{"error_on_requires_action", "true"}});
    if (confirmed.kind == Kind::kRefused && confirmed.http_status == 402)
      return Failed(confirmed.error);
    if (!IsHopeless(confirmed)) return ReportCharge(confirmed);
    const StripeAnswer intent = GetIntent();
    return IsUnconfirmed(intent) ? Abandon(FailureCode(confirmed)) : ReportCharge(intent);
  }

  static bool IsUnconfirmed(const StripeAnswer& intent) {
    return intent.ok() && (intent.object.status == "requires_confirmation" ||
                           (intent.object.status == "requires_payment_method" &&
                            intent.object.failure_code.empty()));
  }

  // The payment fails only once the intent can no longer be charged.
  Report Abandon(std::string code) const {
    const StripeAnswer canceled =
        PostToIntent("cancel", {{"cancellation_reason", std::string(kAbandoned)}});
    if (canceled.ok() && canceled.object.status == "canceled") return Failed(std::move(code));
    return Unknown{canceled.error};
  }

  Report ReportCharge(const StripeAnswer& answer) const {
    const StripeObject& intent = answer.object;
    if (!answer.ok()) return Unknown{answer.error};
    if (intent.status == "requires_action") return Abandon("authentication_required");
    if (intent.status == "requires_payment_method" || intent.cancellation_reason == kAbandoned) {
      return Failed(intent.failure_code.empty() ? "processor_error" : intent.failure_code);
    }
    return ReportIntent(answer, "");
  }

  // Captures or cancels.
  Report ChangeHold(std::string_view action, Form form) const {
    if (IsRetry()) {
      const StripeAnswer intent = GetIntent();
      if (intent.object.status != "requires_capture")
        return ReportIntent(intent, "authorization_expired");
    }
    const StripeAnswer changed = PostToIntent(action, std::move(form));
    return changed.kind == Kind::kRefused ? ReportIntent(GetIntent(), changed.error)
                                          : ReportIntent(changed, "");
  }

  // `refusal` counts only if the intent is not where the operation meant to take it.
  Report ReportIntent(const StripeAnswer& answer, const std::string& refusal) const {
    if (!answer.ok()) return Unknown{answer.error};
    const std::string& status = answer.object.status;
    const bool cancelling = operation_.kind == OperationKind::kCancel;
    if (status == "requires_capture") return Outcome{State::kAuthorized, 0, refusal, intent_};
    if (status == "canceled" || status == "requires_payment_method")
      return Outcome{State::kCanceled, 0, cancelling ? "" : refusal, intent_};
    if (status != "succeeded") return Unknown{"the PaymentIntent's status is " + status};
    const int64_t received =
        FromStripeAmount(answer.object.amount_received, payment_.currency()).value_or(0);
    if (received <= 0 || received > payment_.amount())
      return Unknown{"the PaymentIntent's amount_received does not fit the payment"};
    return Outcome{State::kSucceeded, received, cancelling ? "already_captured" : "", intent_};
  }

  Report Refund(const std::string& amount) const {
    if (!operation_.reference.empty()) {
      const StripeAnswer refund = Send("refunds/" + operation_.reference);
      return refund.ok() ? ReportRefund(refund.object) : Unknown{refund.error};
    }
    if (IsRetry()) {
      if (std::optional<Report> earlier = FindRefund()) return *std::move(earlier);
    }
    const StripeAnswer created = Send("refunds",
                                      {{"payment_intent", intent_},
                                       {"amount", amount},
                                       {"metadata[oncepay_id]", operation_.resource_id}},
                                      "refund");
    if (created.kind == Kind::kRefused) return Failed(created.error);
    return created.ok() ? ReportRefund(created.object) : Unknown{created.error};
  }

  // Nothing only if Stripe's whole list lacks this refund.
  std::optional<Report> FindRefund() const {
    Form query = {{"payment_intent", intent_}, {"limit", "100"}};
    for (int page = 0; page < kMostRefundPages; ++page) {
      const StripeAnswer list = Send("refunds", query);
      if (!list.ok()) return Unknown{list.error};
      for (const StripeObject& refund : list.items) {
        if (refund.local_id == operation_.resource_id) return ReportRefund(refund);
      }
      if (!list.has_more) return std::nullopt;
      if (list.items.empty()) break;
      query.resize(2);
      query.emplace_back("starting_after", list.items.back().id);
    }
    return Unknown{"the PaymentIntent's refunds could not all be read"};
  }

  Report ReportRefund(const StripeObject& refund) const {
    if (refund.status == "succeeded") return Outcome{State::kSucceeded, 0, "", refund.id};
    if (refund.status == "failed" || refund.status == "canceled") {
      return Outcome{State::kFailed, 0,
                     refund.failure_code.empty() ? "refund_" + refund.status : refund.failure_code,
                     refund.id};
    }
    if (operation_.reference.empty()) return Progress{refund.id};
    return Unknown{"the refund's status is " + refund.status};
  }

  const StripeOptions& options_;
  Throttle& throttle_;
  const std::atomic<bool>& abandon_;
  const Operation& operation_;
  const pb::Payment& payment_;
  const std::string intent_;
};

class Stripe final : public Processor {
 public:
  Stripe(StripeOptions options, Throttle& throttle)
      : options_(std::move(options)), throttle_(throttle) {}
  ~Stripe() override { abandon_ = true; }

  size_t capacity() const override { return kThreads; }
  size_t Room() const override { return throttle_.Room(absl::Now()); }
  void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) override {
    threads_.Submit([this, &operation, done = std::move(done)]() mutable {
      done(Attempt(options_, throttle_, abandon_, operation).Run());
    });
  }

 private:
  const StripeOptions options_;
  Throttle& throttle_;
  std::atomic<bool> abandon_ = false;
  ThreadPool threads_{kThreads};
};

}  // namespace

std::unique_ptr<Processor> NewStripe(StripeOptions options, Throttle& throttle) {
  return std::make_unique<Stripe>(std::move(options), throttle);
}

}  // namespace oncepay
