#include "processor/stripe/check.h"

#include <future>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "base/timestamps.h"
#include "processor/stripe/client.h"

namespace oncepay {
namespace {

using State = Outcome::State;

constexpr absl::Duration kTimeout = absl::Seconds(20);
constexpr int kMostAttempts = 3;
constexpr const char* kDescription = "oncepayd processor check";

class Rehearsal {
 public:
  Rehearsal(const StripeOptions& options, std::ostream& out) : access_(options), out_(out) {}

  absl::Status Run() {
    const auto identity = StripeCredentials(access_.options(), kTimeout, abandon_).read_identity();
    ABSL_RETURN_IF_ERROR(Say("account", identity.status(), identity.value_or("")));
    pb::Payment charged = NewPayment("pm_card_visa");
    pb::Payment declined = NewPayment("pm_card_visa_chargeDeclined");
    ABSL_RETURN_IF_ERROR(Try("charge", OperationKind::kCharge, charged, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(
        Try("decline", OperationKind::kCharge, declined, State::kFailed, "generic_decline"));
    ABSL_RETURN_IF_ERROR(Renew());
    ABSL_RETURN_IF_ERROR(Authenticate());
    ABSL_RETURN_IF_ERROR(HoldAndRefund());
    ABSL_RETURN_IF_ERROR(Say("events", stripe_->FetchChanges("", NewErrand()).status()));
    return Reconcile(charged);
  }

 private:
  static pb::Payment NewPayment(std::string_view method) {
    pb::Payment payment;
    payment.set_id(NewId("pay_"));
    payment.set_amount(1000);
    payment.set_currency("USD");
    payment.set_description(kDescription);
    payment.set_payment_method(method);
    return payment;
  }

  Errand NewErrand() const { return {absl::Now() + kTimeout, abandon_}; }
  StripeClient Client() { return {access_, throttle_, Priority::kSingle, NewErrand()}; }

  // Oncepay itself saves no card, so a key need not be allowed to.
  absl::Status Renew() {
    pb::Payment renewal = NewPayment("pm_card_visa");
    renewal.set_off_session(true);
    const StripeAnswer customer =
        Client().Post("customers", {{"description", kDescription}}, NewId("check_"));
    const StripeAnswer saved =
        !customer.ok() ? customer
                       : Client().Post("setup_intents",
                                       {{"customer", customer.object.id},
                                        {"payment_method", renewal.payment_method()},
                                        {"confirm", "true"},
                                        {"automatic_payment_methods[enabled]", "true"},
                                        {"automatic_payment_methods[allow_redirects]", "never"}},
                                       NewId("check_"));
    if (saved.ok()) {
      renewal.set_customer(customer.object.id);
      renewal.set_payment_method(saved.object.payment_method);
    }
    Print("save", saved.ok() ? "ok" : "skipped",
          saved.ok() ? renewal.payment_method()
                     : saved.error + ", so the card that is renewed has no customer");
    absl::Status status = Try("renew", OperationKind::kCharge, renewal, State::kSucceeded);
    if (customer.ok()) Client().Delete("customers/" + customer.object.id);
    return status;
  }

  // Only a browser can pass the bank's page, so the payer is asked and never answers.
  absl::Status Authenticate() {
    pb::Payment asked = NewPayment("pm_card_authenticationRequired");
    asked.set_return_url("https://shop.example/return");
    ABSL_RETURN_IF_ERROR(Try("authenticate", OperationKind::kCharge, asked, State::kNeedsPayer));
    asked.set_status(pb::PAYMENT_STATUS_REQUIRES_ACTION);
    *asked.mutable_next_action()->mutable_expire_time() = ToTimestamp(absl::Now());
    const auto seen = stripe_->Look({asked}, NewErrand());
    ABSL_RETURN_IF_ERROR(
        Say("expire", Expect(seen, seen.ok() && seen->payment->state == State::kFailed,
                             "the intent was not canceled")));
    pb::Payment absent = NewPayment("pm_card_authenticationRequired");
    return Try("no-payer", OperationKind::kCharge, absent, State::kFailed,
               "authentication_required");
  }

  absl::Status HoldAndRefund() {
    pb::Payment held = NewPayment("pm_card_visa");
    pb::Payment released = NewPayment("pm_card_visa");
    for (pb::Payment* payment : {&released, &held}) {
      payment->set_capture_method(pb::CAPTURE_METHOD_MANUAL);
      ABSL_RETURN_IF_ERROR(Try("hold", OperationKind::kCharge, *payment, State::kAuthorized));
    }
    ABSL_RETURN_IF_ERROR(Try("cancel", OperationKind::kCancel, released, State::kCanceled));
    ABSL_RETURN_IF_ERROR(Try("capture", OperationKind::kCapture, held, State::kSucceeded, "", 800));
    ABSL_RETURN_IF_ERROR(Try("refund", OperationKind::kRefund, held, State::kSucceeded, "", 300));
    held.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    const auto seen = stripe_->Look({held}, NewErrand());
    return Say("look",
               Expect(seen, seen.ok() && seen->refunds.size() == 1, "the refund is not listed"));
  }

  absl::Status Reconcile(pb::Payment charged) {
    charged.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    charged.set_captured_amount(charged.amount());
    const auto lines = stripe_->FetchLinesOf({charged}, NewErrand());
    ABSL_RETURN_IF_ERROR(
        Say("lines", Expect(lines, lines.ok() && Compare({charged}, *lines).empty(),
                            "the charge's line is missing, or has another amount")));
    const auto recent =
        stripe_->FetchLines({absl::UnixEpoch(), absl::Now() + absl::Hours(1)}, "", NewErrand());
    ABSL_RETURN_IF_ERROR(
        Say("statement", Expect(recent, recent.ok() && !recent->lines.empty(), "it has no line")));
    for (const StatementLine& line : recent->lines) {
      const std::string& payout = line.shown.processor_reference();
      if (line.shown.kind() == kPayout)
        return Say("payout", stripe_->FetchPayout(payout, "", NewErrand()).status(), payout);
    }
    Print("payout", "skipped", "the account has had none of late");
    return absl::OkStatus();
  }

  template <typename Result>
  static absl::Status Expect(const Result& result, bool is_right, std::string_view otherwise) {
    return !result.ok() || is_right ? result.status() : absl::UnknownError(otherwise);
  }

  absl::StatusOr<Outcome> Send(Operation operation) {
    for (operation.attempt = 1;; ++operation.attempt) {
      operation.deadline = absl::Now() + kTimeout;
      std::promise<Report> promise;
      std::future<Report> future = promise.get_future();
      stripe_->Start(operation, [promise = std::move(promise)](Report report) mutable {
        promise.set_value(std::move(report));
      });
      const Report report = future.get();
      if (const auto* outcome = std::get_if<Outcome>(&report)) return *outcome;
      if (const auto* progress = std::get_if<Progress>(&report)) {
        operation.reference = progress->reference;
        operation.attempt = 0;
      } else if (operation.attempt == kMostAttempts) {
        return absl::UnavailableError(std::get<Unknown>(report).cause);
      }
    }
  }

  absl::Status Try(std::string_view step, OperationKind kind, pb::Payment& payment, State expected,
                   std::string_view failure_code = "", int64_t amount = 1000) {
    const bool is_refund = kind == OperationKind::kRefund;
    const absl::StatusOr<Outcome> outcome =
        Send({.id = NewId("op_"),
              .kind = kind,
              .resource_id = is_refund ? NewId("ref_") : payment.id(),
              .amount = amount,
              .payment = payment});
    if (!outcome.ok()) return Say(step, outcome.status());
    const bool is_right = outcome->state == expected
                              ? outcome->failure_code == failure_code
                              : is_refund && outcome->state == State::kWaiting;
    if (!is_right) {
      return Say(step, absl::UnknownError(absl::StrCat("it did not end as it should ",
                                                       outcome->failure_code, " ",
                                                       outcome->failure_message)));
    }
    if (!is_refund) payment.set_processor_reference(outcome->processor_reference);
    return Say(step, absl::OkStatus(), outcome->processor_reference);
  }

  void Print(std::string_view step, std::string_view result, std::string_view detail) {
    out_ << absl::StripTrailingAsciiWhitespace(absl::StrFormat("%-12s %s %s", step, result, detail))
         << '\n'
         << std::flush;
  }

  absl::Status Say(std::string_view step, const absl::Status& status, std::string_view id = "") {
    Print(step, status.ok() ? "ok" : "FAILED", id);
    return status.ok() ? status : absl::UnknownError(absl::StrCat(step, ": ", status.message()));
  }

  StripeAccess access_;
  // Well under the limit of a test account.
  Throttle throttle_{{10, 10}};
  const std::atomic<bool> abandon_ = false;
  const std::unique_ptr<Processor> stripe_ = NewStripe(access_, throttle_, kTimeout);
  std::ostream& out_;
};

}  // namespace

absl::Status CheckStripe(const StripeOptions& options, std::ostream& out) {
  if (!options.api_key.starts_with("sk_test_") && !options.api_key.starts_with("rk_test_")) {
    return absl::InvalidArgumentError(
        "this makes charges, so it refuses a live key; give one that starts with sk_test_ or "
        "rk_test_");
  }
  return Rehearsal(options, out).Run();
}

}  // namespace oncepay
