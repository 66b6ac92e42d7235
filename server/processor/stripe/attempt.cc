// Stripe forgets a key after a day and repeats an error until then, so keys alone are not enough.
// Every attempt after the first reads what has happened before it moves money.
#include "processor/stripe/attempt.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "processor/stripe/intent.h"

namespace oncepay {
namespace {

using Kind = StripeAnswer::Kind;
using State = Outcome::State;

class Attempt {
 public:
  Attempt(const StripeClient& client, const Operation& operation, absl::Duration action_timeout)
      : client_(client),
        operation_(operation),
        payment_(operation.payment),
        intent_{client, payment_,
                // Until a charge is answered, only its operation has the intent's id.
                payment_.processor_reference().empty() ? operation.reference
                                                       : payment_.processor_reference(),
                operation.kind, action_timeout} {}

  Report Run() const {
    if (operation_.kind == OperationKind::kCancel) return ConcludeChange(intent_.Cancel());
    const std::optional<int64_t> scaled = ToStripeAmount(operation_.amount, payment_.currency());
    if (!scaled) {
      return Outcome{
          operation_.kind == OperationKind::kCapture ? State::kAuthorized : State::kFailed, 0,
          "amount_not_supported"};
    }
    const std::string amount = absl::StrCat(*scaled);
    if (operation_.kind == OperationKind::kRefund) return Refund(amount);
    if (operation_.kind == OperationKind::kCapture) return Capture(amount);
    if (!operation_.MayBegin() && (intent_.id.empty() || !IsRetry())) return ChargeTimedOut();
    return intent_.id.empty() ? CreateIntent(amount) : Confirm();
  }

 private:
  std::string KeyFor(std::string_view step) const { return absl::StrCat(operation_.id, "-", step); }
  std::string PathOf(std::string_view action) const {
    return absl::StrCat("payment_intents/", intent_.id, "/", action);
  }
  bool IsRetry() const { return operation_.attempt > 1; }

  // Goes on under a new key if the old one is stuck on an error. That is safe for an intent, which
  // Stripe charges once at most, and which is never confirmed unless its id is stored.
  StripeAnswer PostForIntent(const std::string& path, const Form& form,
                             std::string_view step) const {
    StripeAnswer answer = client_.Post(path, form, KeyFor(step), operation_.begin_by);
    if (answer.kind != Kind::kStuck || !IsRetry()) return answer;
    return client_.Post(path, form, KeyFor(absl::StrCat(step, "-", operation_.attempt)),
                        operation_.begin_by);
  }

  static Outcome Failed(const StripeFailure& failure) {
    return {State::kFailed, 0, failure.code.empty() ? "processor_error" : failure.code, "",
            failure.message};
  }

  // Unconfirmed, so it moves no money: only an intent whose id is stored is ever confirmed.
  Report CreateIntent(const std::string& amount) const {
    // With neither, Stripe wants a promise that the method will not send the payer anywhere.
    const bool allows_redirects = !payment_.return_url().empty() || payment_.off_session();
    Form form = {
        {"amount", amount},
        {"currency", absl::AsciiStrToLower(payment_.currency())},
        {"payment_method", payment_.payment_method()},
        {"capture_method", IsManual() ? "manual" : "automatic"},
        {"automatic_payment_methods[enabled]", "true"},
        {"automatic_payment_methods[allow_redirects]", allows_redirects ? "always" : "never"},
        {"metadata[oncepay_id]", payment_.id()}};
    if (!payment_.customer().empty()) form.emplace_back("customer", payment_.customer());
    if (!payment_.description().empty()) form.emplace_back("description", payment_.description());
    const StripeAnswer created = PostForIntent("payment_intents", form, "create");
    if (created.ok()) return Progress{created.object.id};
    if (created.kind == Kind::kRefused) return Failed(created.refusal);
    return Unknown{created.error};
  }

  bool IsManual() const { return payment_.capture_method() == pb::CAPTURE_METHOD_MANUAL; }

  StripeAnswer SendConfirm() const {
    Form form;
    if (!payment_.return_url().empty())
      form.emplace_back("return_url",
                        AddToQuery(payment_.return_url(), {{"payment_id", payment_.id()}}));
    if (payment_.off_session()) form.emplace_back("off_session", "true");
    if (IsManual()) form.emplace_back("expand[0]", "latest_charge");
    return PostForIntent(PathOf("confirm"), form, "confirm");
  }

  Report Confirm() const {
    if (IsRetry()) {
      const StripeAnswer read = intent_.Get();
      const StripeFailure too_late{std::string(kChargeTimedOut), ChargeTimedOut().failure_message};
      if (StripeIntent::IsAbandoned(read.object)) {
        if (!operation_.MayBegin())
          return intent_.Conclude(read,
                                  read.object.failure.code.empty() ? too_late : StripeFailure{});
        // The cancel has cleared the decline, but the key still has it.
        const StripeAnswer first = SendConfirm();
        return intent_.Conclude(read, first.http_status == 402 ? first.refusal : StripeFailure{});
      }
      if (!IsUnconfirmed(read)) return intent_.Conclude(read);
      if (!operation_.MayBegin()) return intent_.Abandon(too_late);
    }
    const StripeAnswer confirmed = SendConfirm();
    if (confirmed.kind == Kind::kRefused && confirmed.http_status == 402)
      return intent_.Abandon(confirmed.refusal);
    return ConcludeChange(confirmed);
  }

  static bool IsUnconfirmed(const StripeAnswer& intent) {
    return intent.ok() && (intent.object.status == "requires_confirmation" ||
                           (intent.object.status == "requires_payment_method" &&
                            intent.object.failure.code.empty()));
  }

  Report Capture(const std::string& amount) const {
    if (IsRetry()) {
      const StripeAnswer read = intent_.Get();
      if (read.object.status != "requires_capture") return intent_.Conclude(read);
    }
    return ConcludeChange(
        client_.Post(PathOf("capture"), {{"amount_to_capture", amount}}, KeyFor("capture")));
  }

  Report ConcludeChange(const StripeAnswer& changed) const {
    return intent_.Conclude(changed.kind == Kind::kRefused ? intent_.Get() : changed,
                            changed.refusal);
  }

  Report Refund(const std::string& amount) const {
    if (IsRetry() || !operation_.reference.empty()) {
      const auto earlier = client_.ListOf("refunds", intent_.id);
      if (!earlier.ok()) return Unknown{std::string(earlier.status().message())};
      const auto own = std::ranges::find(*earlier, operation_.resource_id, &StripeObject::local_id);
      if (own != earlier->end()) return OutcomeOfRefund(*own);
      if (!operation_.reference.empty()) return Unknown{"Stripe does not list the refund"};
    }
    constexpr const char* kPaused = "the refund awaits approval at Stripe";
    if (!operation_.MayBegin()) return Unknown{kPaused};
    const StripeAnswer created = client_.Post("refunds",
                                              {{"payment_intent", intent_.id},
                                               {"amount", amount},
                                               {"metadata[oncepay_id]", operation_.resource_id}},
                                              KeyFor("refund"));
    if (created.IsPaused()) return Unknown{.cause = kPaused, .is_paused = true};
    if (created.kind == Kind::kRefused) return Failed(created.refusal);
    return created.ok() ? Report(OutcomeOfRefund(created.object)) : Unknown{created.error};
  }

  const StripeClient& client_;
  const Operation& operation_;
  const pb::Payment& payment_;
  const StripeIntent intent_;
};

}  // namespace

Report AttemptAtStripe(const StripeClient& client, const Operation& operation,
                       absl::Duration action_timeout) {
  return Attempt(client, operation, action_timeout).Run();
}

}  // namespace oncepay
