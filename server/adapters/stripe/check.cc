#include "adapters/stripe/check.h"

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "adapters/rehearsal.h"
#include "adapters/stripe/client.h"
#include "adapters/stripe/stripe.h"
#include "base/timestamps.h"

namespace oncepay {
namespace {

using State = Outcome::State;

class StripeRehearsal : Rehearsal {
 public:
  StripeRehearsal(ProcessorCredentials credentials, std::ostream& out)
      : Rehearsal(StripeAdapter(), std::move(credentials), out) {}

  absl::Status Run() {
    const auto identity = BlockOn(adapter().ReadIdentity(NewContext()));
    ABSL_RETURN_IF_ERROR(Say("account", identity.status(), identity.value_or("")));
    pb::Payment charged = NewPayment("pm_card_visa");
    pb::Payment declined = NewPayment("pm_card_visa_chargeDeclined");
    ABSL_RETURN_IF_ERROR(Rehearse("charge", OperationKind::kCharge, charged, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(
        Rehearse("decline", OperationKind::kCharge, declined, State::kFailed, "generic_decline"));
    ABSL_RETURN_IF_ERROR(SaveAndRenew());
    ABSL_RETURN_IF_ERROR(Authenticate());
    ABSL_RETURN_IF_ERROR(HoldAndRefund());
    ABSL_RETURN_IF_ERROR(Say(
        "events", BlockOn(adapter().ListChanges(NewContext(), absl::UnixEpoch(), "")).status()));
    return Reconcile(charged);
  }

 private:
  absl::Status SaveAndRenew() {
    pb::Payment saving = NewPayment("pm_card_visa");
    saving.set_save_payment_method(true);
    ABSL_RETURN_IF_ERROR(Rehearse("save", OperationKind::kCharge, saving, State::kSucceeded));
    saving = NewPayment("pm_card_visa");
    saving.set_save_payment_method(true);
    saving.set_verify_only(true);
    saving.set_amount(0);
    ABSL_RETURN_IF_ERROR(
        Rehearse("verify", OperationKind::kCharge, saving, State::kSucceeded, "", 0));
    const SeenMethod saved = method();
    const auto read = BlockOn(adapter().ReadMethod(NewContext(), saved));
    ABSL_RETURN_IF_ERROR(
        Say("method", Expect(read, read.ok() && read->has_value(), "the customer does not have it"),
            saved.token));
    pb::Payment renewal = NewPayment(saved.token);
    renewal.set_customer(saved.customer);
    renewal.set_off_session(true);
    ABSL_RETURN_IF_ERROR(Rehearse("renew", OperationKind::kCharge, renewal, State::kSucceeded));
    ABSL_RETURN_IF_ERROR(Say("remove", BlockOn(adapter().RemoveMethod(NewContext(), saved))));
    absl::Status status = RehearsePages(State::kCanceled);
    BlockOn(SendToStripe(NewContext(), {"DELETE", "customers/" + saved.customer}));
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
    const auto seen = BlockOn(adapter().Read(NewContext(), {asked}));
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
    const auto seen = BlockOn(adapter().Read(NewContext(), {held}));
    return Say("poll",
               Expect(seen, seen.ok() && seen->refunds.size() == 1, "the refund is not listed"));
  }

  absl::Status Reconcile(pb::Payment charged) {
    charged.set_status(pb::PAYMENT_STATUS_SUCCEEDED);
    charged.set_captured_amount(charged.amount());
    const auto lines = BlockOn(adapter().LinesOf(NewContext(), {charged}));
    ABSL_RETURN_IF_ERROR(
        Say("lines", Expect(lines, lines.ok() && Compare({charged}, *lines).empty(),
                            "the charge's line is missing, or has another amount")));
    const auto recent = BlockOn(
        adapter().ListLines(NewContext(), {absl::UnixEpoch(), absl::Now() + absl::Hours(1)}, ""));
    ABSL_RETURN_IF_ERROR(
        Say("statement", Expect(recent, recent.ok() && !recent->items.empty(), "it has no line")));
    for (const StatementLine& line : recent->items) {
      const std::string& payout = line.shown.processor_reference();
      if (line.shown.kind() == kPayout)
        return Say("payout", BlockOn(adapter().ListPayout(NewContext(), payout, "")).status(),
                   payout);
    }
    Print("payout", "skipped", "the account has had none of late");
    return absl::OkStatus();
  }
};

}  // namespace

absl::Status CheckStripe(const ProcessorCredentials& credentials, std::ostream& out) {
  if (!credentials.api_key.starts_with("sk_test_") &&
      !credentials.api_key.starts_with("rk_test_")) {
    return absl::InvalidArgumentError(
        "this makes charges, so it refuses a live key; give one that starts with sk_test_ or "
        "rk_test_");
  }
  return StripeRehearsal(credentials, out).Run();
}

}  // namespace oncepay
