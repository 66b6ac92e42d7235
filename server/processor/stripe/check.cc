#include "processor/stripe/check.h"

#include <future>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/crypto.h"

namespace oncepay {
namespace {

using State = Outcome::State;

constexpr absl::Duration kTimeout = absl::Seconds(20);
constexpr int kMostAttempts = 3;

class Rehearsal {
 public:
  Rehearsal(const StripeOptions& options, std::ostream& out)
      : stripe_(NewStripe(options, throttle_, kTimeout)), out_(out) {}

  absl::Status Run() {
    pb::Payment charged = NewPayment("pm_card_visa", pb::CAPTURE_METHOD_AUTOMATIC);
    pb::Payment declined = NewPayment("pm_card_chargeDeclined", pb::CAPTURE_METHOD_AUTOMATIC);
    pb::Payment held = NewPayment("pm_card_visa", pb::CAPTURE_METHOD_MANUAL);
    ABSL_RETURN_IF_ERROR(Try("charge", OperationKind::kCharge, charged, 1000, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(Try("decline", OperationKind::kCharge, declined, 1000, State::kFailed));
    ABSL_RETURN_IF_ERROR(Try("hold", OperationKind::kCharge, held, 1000, State::kAuthorized));
    ABSL_RETURN_IF_ERROR(Try("capture", OperationKind::kCapture, held, 800, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(Try("refund", OperationKind::kRefund, held, 300, State::kSucceeded));
    held.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    const auto seen = stripe_->Look({held}, {absl::Now() + kTimeout, abandon_});
    ABSL_RETURN_IF_ERROR(Say("look", !seen.ok() || seen->refunds.size() == 1
                                         ? seen.status()
                                         : absl::UnknownError("the refund is not listed")));
    ABSL_RETURN_IF_ERROR(
        Say("events", stripe_->FetchChanges("", {absl::Now() + kTimeout, abandon_}).status()));
    const auto lines = stripe_->FetchLinesOf({charged}, {absl::Now() + kTimeout, abandon_});
    charged.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    charged.set_captured_amount(charged.amount());
    return Say("lines",
               !lines.ok() || Compare({charged}, *lines).empty()
                   ? lines.status()
                   : absl::UnknownError("the charge's line is missing, or has another amount"));
  }

 private:
  static pb::Payment NewPayment(std::string_view method, pb::CaptureMethod capture_method) {
    pb::Payment payment;
    payment.set_id(NewId("pay_"));
    payment.set_amount(1000);
    payment.set_currency("USD");
    payment.set_description("oncepayd processor check");
    payment.set_payment_method(method);
    payment.set_capture_method(capture_method);
    return payment;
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

  absl::Status Try(std::string_view step, OperationKind kind, pb::Payment& payment, int64_t amount,
                   State expected) {
    const bool is_refund = kind == OperationKind::kRefund;
    const absl::StatusOr<Outcome> outcome =
        Send({.id = NewId("op_"),
              .kind = kind,
              .resource_id = is_refund ? NewId("ref_") : payment.id(),
              .amount = amount,
              .payment = payment});
    if (!outcome.ok()) return Say(step, outcome.status());
    const bool is_right =
        outcome->state == expected
            ? outcome->failure_code == (expected == State::kFailed ? "generic_decline" : "")
            : is_refund && outcome->state == State::kWaiting;
    if (!is_right) {
      return Say(step, absl::UnknownError(absl::StrCat("it did not end as it should ",
                                                       outcome->failure_code, " ",
                                                       outcome->failure_message)));
    }
    if (!is_refund) payment.set_processor_reference(outcome->processor_reference);
    return Say(step, absl::OkStatus(), outcome->processor_reference);
  }

  absl::Status Say(std::string_view step, const absl::Status& status, std::string_view id = "") {
    out_ << absl::StripTrailingAsciiWhitespace(
                absl::StrFormat("%-8s %s %s", step, status.ok() ? "ok" : "FAILED", id))
         << '\n'
         << std::flush;
    return status.ok() ? status : absl::UnknownError(absl::StrCat(step, ": ", status.message()));
  }

  // Well under the limit of a test account.
  Throttle throttle_{10};
  const std::atomic<bool> abandon_ = false;
  const std::unique_ptr<Processor> stripe_;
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
