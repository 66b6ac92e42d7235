#include "adapters/adyen/check.h"

#include "adapters/adyen/adyen.h"
#include "adapters/rehearsal.h"

namespace oncepay {
namespace {

class AdyenRehearsal : Rehearsal {
 public:
  AdyenRehearsal(const ProcessorCredentials& credentials, std::ostream& out)
      : Rehearsal(AdyenAdapter(), credentials, out) {}

  absl::Status Run(const std::string& payment_method, const std::string& customer) {
    const auto identity = BlockOn(adapter().ReadIdentity(NewContext()));
    ABSL_RETURN_IF_ERROR(Say("account", identity.status(), identity.value_or("")));
    pb::Payment unanswered = NewPayment("");
    ABSL_RETURN_IF_ERROR(
        Rehearse("abandon", OperationKind::kCancel, unanswered, Outcome::State::kReceived));
    ABSL_RETURN_IF_ERROR(RehearsePages(Outcome::State::kReceived));
    if (payment_method.empty()) {
      Print("hold", "skipped",
            "give the --payment-method and the --customer of a stored test card");
    } else {
      ABSL_RETURN_IF_ERROR(HoldAndRefund(payment_method, customer));
    }
    return FetchReport();
  }

 private:
  // Adyen only says that it has received each change. How they end shows in its Customer Area.
  absl::Status HoldAndRefund(const std::string& payment_method, const std::string& customer) {
    using enum Outcome::State;
    const auto read = BlockOn(adapter().ReadMethod(NewContext(), {payment_method, customer}));
    ABSL_RETURN_IF_ERROR(Say("method", read.status()));
    pb::Payment held = NewPayment(payment_method);
    pb::Payment released = NewPayment(payment_method);
    for (pb::Payment* payment : {&released, &held}) {
      payment->set_customer(customer);
      payment->set_off_session(true);
      ABSL_RETURN_IF_ERROR(Rehearse("hold", OperationKind::kCharge, *payment, kAuthorized));
    }
    ABSL_RETURN_IF_ERROR(Rehearse("cancel", OperationKind::kCancel, released, kReceived));
    ABSL_RETURN_IF_ERROR(Rehearse("capture", OperationKind::kCapture, held, kReceived, "", 800));
    return Rehearse("refund", OperationKind::kRefund, held, kReceived, "", 300);
  }

  absl::Status FetchReport() {
    const Context context = NewContext();
    const bool has_key = adapter().CanReadStatement(context.credentials);
    const std::string first = context.credentials.merchant_account + "_batch_1";
    const absl::Status status =
        has_key ? BlockOn(adapter().ListPayout(context, first, "")).status() : absl::OkStatus();
    if (has_key && !absl::IsNotFound(status)) return Say("report", status, first);
    Print("report", "skipped",
          has_key ? "the account has no first batch" : "there is no --adyen-report-key");
    return absl::OkStatus();
  }
};

}  // namespace

absl::Status CheckAdyen(const ProcessorCredentials& credentials, const std::string& payment_method,
                        const std::string& customer, std::ostream& out) {
  if (AdyenAdapter().IsLive(credentials)) {
    return absl::InvalidArgumentError(
        "this makes charges, so it refuses a live account; give the --adyen-url of a test account");
  }
  return AdyenRehearsal(credentials, out).Run(payment_method, customer);
}

}  // namespace oncepay
