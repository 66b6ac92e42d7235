
#include "adapters/stripe/check.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "adapters/stripe/client.h"
#include "adapters/stripe/stripe.h"
#include "base/crypto.h"
#include "base/timestamps.h"

namespace oncepay {
namespace {

using State = Outcome::State;

constexpr absl::Duration kTimeout = absl::Seconds(20);
constexpr int kMostTries = 3;
constexpr const char* kDescription = "oncepayd processor check";

class Rehearsal {
 public:
  Rehearsal(ProcessorCredentials credentials, std::ostream& out)
      : credentials_(std::move(credentials)), out_(out) {}

  absl::Status Run() {
    const auto identity = BlockOn(stripe_.ReadIdentity(NewContext()));
    ABSL_RETURN_IF_ERROR(Say("account", identity.status(), identity.value_or("")));
    pb::Payment charged = NewPayment("pm_card_visa");
    pb::Payment declined = NewPayment("pm_card_visa_chargeDeclined");
    ABSL_RETURN_IF_ERROR(Rehearse("charge", OperationKind::kCharge, charged, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(
        Rehearse("decline", OperationKind::kCharge, declined, State::kFailed, "generic_decline"));
    ABSL_RETURN_IF_ERROR(Renew());
    ABSL_RETURN_IF_ERROR(Authenticate());
    ABSL_RETURN_IF_ERROR(HoldAndRefund());
    ABSL_RETURN_IF_ERROR(
        Say("events", BlockOn(stripe_.ListChanges(NewContext(), absl::UnixEpoch(), "")).status()));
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

  Context NewContext() {
    return {credentials_,     http_, throttle_, Throttle::Rank::kCheckout, absl::Now() + kTimeout,
            key_was_refused_, "",    kTimeout};
  }

  StripeAnswer<StripeRecord> Ask(const StripeRequest& request) {
    return BlockOn(AskStripe<StripeRecord>(NewContext(), request));
  }

  // Oncepay itself saves no card, so a key need not be allowed to.
  absl::Status Renew() {
    pb::Payment renewal = NewPayment("pm_card_visa");
    renewal.set_off_session(true);
    const auto customer = Ask(StripeRequest("POST", "customers")
                                  .With("description", kDescription)
                                  .Keyed(NewId("check_")));
    const auto saved = !customer.ok()
                           ? customer
                           : Ask(StripeRequest("POST", "setup_intents")
                                     .With("customer", customer.object.id)
                                     .With("payment_method", renewal.payment_method())
                                     .With("confirm", "true")
                                     .With("automatic_payment_methods[enabled]", "true")
                                     .With("automatic_payment_methods[allow_redirects]", "never")
                                     .Keyed(NewId("check_")));
    if (saved.ok()) {
      renewal.set_customer(customer.object.id);
      renewal.set_payment_method(saved.object.payment_method);
    }
    Print("save", saved.ok() ? "ok" : "skipped",
          saved.ok() ? renewal.payment_method()
                     : saved.error + ", so the card that is renewed has no customer");
    absl::Status status = Rehearse("renew", OperationKind::kCharge, renewal, State::kSucceeded);
    if (customer.ok()) Ask({"DELETE", "customers/" + customer.object.id});
    return status;
  }

  // Only a browser can pass the bank's page, so the payer is asked and never answers.
  absl::Status Authenticate() {
    pb::Payment asked = NewPayment("pm_card_authenticationRequired");
    asked.set_return_url("https://shop.example/return");
    ABSL_RETURN_IF_ERROR(
        Rehearse("authenticate", OperationKind::kCharge, asked, State::kNeedsPayer));
    asked.set_status(pb::PAYMENT_STATUS_REQUIRES_ACTION);
    *asked.mutable_next_action()->mutable_expire_time() = ToTimestamp(absl::Now());
    const auto seen = BlockOn(stripe_.Read(NewContext(), {asked}));
    ABSL_RETURN_IF_ERROR(
        Say("expire", Expect(seen, seen.ok() && seen->payment->state == State::kFailed,
                             "the intent was not canceled")));
    pb::Payment absent = NewPayment("pm_card_authenticationRequired");
    return Rehearse("no-payer", OperationKind::kCharge, absent, State::kFailed,
                    "authentication_required");
  }

  absl::Status HoldAndRefund() {
    pb::Payment held = NewPayment("pm_card_visa");
    pb::Payment released = NewPayment("pm_card_visa");
    for (pb::Payment* payment : {&released, &held}) {
      payment->set_capture_method(pb::CAPTURE_METHOD_MANUAL);
      ABSL_RETURN_IF_ERROR(Rehearse("hold", OperationKind::kCharge, *payment, State::kAuthorized));
    }
    ABSL_RETURN_IF_ERROR(Rehearse("cancel", OperationKind::kCancel, released, State::kCanceled));
    ABSL_RETURN_IF_ERROR(
        Rehearse("capture", OperationKind::kCapture, held, State::kSucceeded, "", 800));
    ABSL_RETURN_IF_ERROR(
        Rehearse("refund", OperationKind::kRefund, held, State::kSucceeded, "", 300));
    held.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    const auto seen = BlockOn(stripe_.Read(NewContext(), {held}));
    return Say("poll",
               Expect(seen, seen.ok() && seen->refunds.size() == 1, "the refund is not listed"));
  }

  absl::Status Reconcile(pb::Payment charged) {
    charged.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    charged.set_captured_amount(charged.amount());
    const auto lines = BlockOn(stripe_.LinesOf(NewContext(), {charged}));
    ABSL_RETURN_IF_ERROR(
        Say("lines", Expect(lines, lines.ok() && Compare({charged}, *lines).empty(),
                            "the charge's line is missing, or has another amount")));
    const auto recent = BlockOn(
        stripe_.ListLines(NewContext(), {absl::UnixEpoch(), absl::Now() + absl::Hours(1)}, ""));
    ABSL_RETURN_IF_ERROR(
        Say("statement", Expect(recent, recent.ok() && !recent->items.empty(), "it has no line")));
    for (const StatementLine& line : recent->items) {
      const std::string& payout = line.shown.processor_reference();
      if (line.shown.kind() == kPayout)
        return Say("payout", BlockOn(stripe_.ListPayout(NewContext(), payout, "")).status(),
                   payout);
    }
    Print("payout", "skipped", "the account has had none of late");
    return absl::OkStatus();
  }

  template <typename Result>
  static absl::Status Expect(const Result& result, bool is_right, std::string_view otherwise) {
    return !result.ok() || is_right ? result.status() : absl::UnknownError(otherwise);
  }

  absl::StatusOr<Outcome> Send(Operation operation, const pb::Payment& payment) {
    for (operation.tries = 1;; ++operation.tries) {
      const Report report = BlockOn(
          stripe_.Send(NewContext(), operation, CurrentAttempt(payment, operation), payment));
      if (const auto* outcome = std::get_if<Outcome>(&report)) return *outcome;
      if (const auto* progress = std::get_if<Progress>(&report)) {
        operation.reference = progress->reference;
        operation.tries = 0;
      } else if (operation.tries == kMostTries) {
        return absl::UnavailableError(std::get<Unknown>(report).cause);
      }
    }
  }

  absl::Status Rehearse(std::string_view step, OperationKind kind, pb::Payment& payment,
                        State expected, std::string_view failure_code = "", int64_t amount = 1000) {
    const bool is_refund = kind == OperationKind::kRefund;
    const absl::StatusOr<Outcome> outcome =
        Send({.kind = kind,
              .amount = amount,
              .id = NewId("op_"),
              .resource_id = is_refund ? NewId("ref_") : payment.id()},
             payment);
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

  const ProcessorCredentials credentials_;
  HttpClient http_;
  // Well under the limit of a test account.
  Throttle throttle_{{10, 10}};
  std::atomic<bool> key_was_refused_ = false;
  const Adapter& stripe_ = StripeAdapter();
  std::ostream& out_;
};

}  // namespace

absl::Status CheckStripe(const ProcessorCredentials& credentials, std::ostream& out) {
  if (!credentials.api_key.starts_with("sk_test_") &&
      !credentials.api_key.starts_with("rk_test_")) {
    return absl::InvalidArgumentError(
        "this makes charges, so it refuses a live key; give one that starts with sk_test_ or "
        "rk_test_");
  }
  return Rehearsal(credentials, out).Run();
}

}  // namespace oncepay
