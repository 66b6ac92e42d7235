#include "payments/step_tables.h"

#include "base/crypto.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

using pb::Dispute;
using pb::Payment;
using pb::Refund;

// A column from a field of the transition's payment, of its refund or of its dispute.
template <typename Field>
auto OfPayment(std::string_view name, Field field) {
  return Column(name, [field](const OwnedTransition* owned) -> decltype(auto) {
    return std::invoke(field, owned->transition.payment);
  });
}
template <typename Field>
auto OfRefund(std::string_view name, Field field) {
  return Column(name, [field](const OwnedTransition* owned) -> decltype(auto) {
    return std::invoke(field, *owned->transition.refund);
  });
}
template <typename Field>
auto OfDispute(std::string_view name, Field field) {
  return Column(name, [field](const OwnedTransition* owned) -> decltype(auto) {
    return std::invoke(field, *owned->transition.dispute);
  });
}

// NULL for a time that is not set.
std::optional<absl::Time> TimeColumn(const google::protobuf::Timestamp& time) {
  return time.seconds() == 0 ? std::nullopt : std::optional(ToTime(time));
}

template <typename Resource>
std::string_view StatusOf(const Resource& resource) {
  return StoredNameOf(resource.status());
}
template <typename Resource>
absl::Time UpdateTimeOf(const Resource& resource) {
  return ToTime(resource.update_time());
}
bool IsManual(const Payment& payment) {
  return payment.capture_method() == pb::CAPTURE_METHOD_MANUAL;
}

const Column kUser("user_id", &OwnedTransition::user);
const Column kEventType("event_type", [](const OwnedTransition* owned) -> std::string_view {
  return owned->transition.event_type;
});
const Column kResource("resource",
                       [](const OwnedTransition* owned) { return Bytes{owned->resource}; });
// These three are NULL where nothing is owed.
const Column kOwedId("owed_id", [](const OwnedTransition* owned) {
  return owned->transition.owed ? std::optional(NewId("op_")) : std::nullopt;
});
const Column kOwedKind("owed_kind", [](const OwnedTransition* owned) {
  return owned->transition.owed ? std::optional(NameOf(owned->transition.owed->kind))
                                : std::nullopt;
});
const Column kOwedAmount("owed_amount", [](const OwnedTransition* owned) {
  return owned->transition.owed ? std::optional(owned->transition.owed->amount) : std::nullopt;
});

const auto kChargeExpiry = OfPayment("charge_expires_at", [](const Payment& payment) {
  return TimeColumn(payment.charge_expire_time());
});

// The columns that a payment's own transition can change.
void AddChangeable(std::string_view table, const Transitions& transitions, Params& params) {
  params.SetTable(
      table, transitions, kUser, OfPayment("id", &Payment::id),
      OfPayment("updated_at", UpdateTimeOf<Payment>), OfPayment("status_name", StatusOf<Payment>),
      OfPayment("captured_amount", &Payment::captured_amount),
      OfPayment("failure_code", &Payment::failure_code),
      OfPayment("failure_message", &Payment::failure_message),
      OfPayment("processor", &Payment::processor),
      OfPayment("processor_reference", &Payment::processor_reference),
      OfPayment("payment_method", &Payment::payment_method),
      OfPayment("customer", &Payment::customer), OfPayment("return_url", &Payment::return_url),
      OfPayment("off_session", &Payment::off_session),
      OfPayment("action_url",
                [](const Payment& payment) {
                  return payment.has_next_action()
                             ? std::optional<std::string_view>(payment.next_action().redirect_url())
                             : std::nullopt;
                }),
      OfPayment("action_expires_at",
                [](const Payment& p) { return TimeColumn(p.next_action().expire_time()); }),
      OfPayment("captured_at", [](const Payment& p) { return TimeColumn(p.capture_time()); }),
      OfPayment("capture_expires_at",
                [](const Payment& p) { return TimeColumn(p.capture_expire_time()); }),
      kChargeExpiry);
}

std::string WithoutSecrets(const Payment& payment) {
  if (!payment.has_next_action()) return payment.SerializeAsString();
  Payment shown = payment;
  shown.mutable_next_action()->clear_redirect_url();
  return shown.SerializeAsString();
}

}  // namespace

OwnedTransition::OwnedTransition(std::string owner, Transition taken)
    : user(std::move(owner)),
      transition(std::move(taken)),
      resource(WithoutSecrets(transition.payment)) {
  if (transition.refund)
    related_payment = std::exchange(resource, transition.refund->SerializeAsString());
  if (transition.dispute)
    related_payment = std::exchange(resource, transition.dispute->SerializeAsString());
}

void SetNewPayments(const Transitions& transitions, Params& params) {
  params.SetTable(
      "new_payments", transitions, kUser, OfPayment("id", &Payment::id),
      OfPayment("amount", &Payment::amount), OfPayment("currency", &Payment::currency),
      OfPayment("status", StatusOf<Payment>), OfPayment("manual_capture", IsManual),
      OfPayment("description", &Payment::description),
      OfPayment("metadata", MetadataColumn<Payment>),
      OfPayment("reference", ReferenceColumn<Payment>),
      OfPayment("payment_method", &Payment::payment_method),
      OfPayment("customer", &Payment::customer), OfPayment("processor", &Payment::processor),
      OfPayment("return_url", &Payment::return_url),
      OfPayment("off_session", &Payment::off_session), kEventType, kResource, kOwedId, kOwedKind,
      kOwedAmount, Column("charge_timeout", [](const OwnedTransition* owned) {
        return owned->transition.owed ? std::optional(owned->transition.owed->timeout)
                                      : std::nullopt;
      }));
}

void SetChangedPayments(const Transitions& transitions, Params& params) {
  AddChangeable("changed_payments", transitions, params);
  params.SetTable("changed_payments", transitions,
                  OfPayment("refunded_amount", &Payment::refunded_amount),
                  OfPayment("pending_refund_amount", &Payment::pending_refund_amount),
                  OfPayment("disputed_amount", &Payment::disputed_amount));
}

void SetPaymentSteps(const Transitions& transitions, Params& params) {
  AddChangeable("steps", transitions, params);
  params.SetTable("steps", transitions, kEventType, kResource, kOwedId, kOwedKind, kOwedAmount);
}

void SetChangedRefunds(const Transitions& transitions, Params& params) {
  params.SetTable(
      "changed_refunds", transitions, kUser, OfRefund("id", &Refund::id),
      OfRefund("updated_at", UpdateTimeOf<Refund>), OfRefund("payment_id", &Refund::payment_id),
      OfRefund("amount", &Refund::amount), OfRefund("currency", &Refund::currency),
      OfRefund("reference", ReferenceColumn<Refund>), OfRefund("status", StatusOf<Refund>),
      OfRefund("failure_code", &Refund::failure_code),
      OfRefund("failure_message", &Refund::failure_message),
      OfRefund("external", &Refund::external), OfRefund("reason", &Refund::reason),
      OfRefund("metadata", MetadataColumn<Refund>), OfRefund("actor", &Refund::actor),
      OfRefund("processor_reference", &Refund::processor_reference));
}

void SetChangedDisputes(const Transitions& transitions, Params& params) {
  params.SetTable("changed_disputes", transitions, kUser, OfDispute("id", &Dispute::id),
                  OfDispute("updated_at", UpdateTimeOf<Dispute>),
                  OfDispute("payment_id", &Dispute::payment_id),
                  OfDispute("amount", &Dispute::amount), OfDispute("currency", &Dispute::currency),
                  OfDispute("reason", &Dispute::reason), OfDispute("status", StatusOf<Dispute>),
                  OfDispute("inquiry", &Dispute::inquiry),
                  OfDispute("withdrawn_amount", &Dispute::withdrawn_amount),
                  OfDispute("evidence_due_at",
                            [](const Dispute& d) { return TimeColumn(d.evidence_due_time()); }),
                  OfDispute("processor_reference", &Dispute::processor_reference));
}

void SetOwedWork(const Transitions& transitions, Params& params) {
  params.SetTable(
      "owed_work", transitions, kUser,
      Column("resource_id",
             [](const OwnedTransition* owned) { return owned->transition.resource_id(); }),
      OfPayment("payment_id", &Payment::id), OfPayment("processor", &Payment::processor), kOwedId,
      kOwedKind, kOwedAmount, kChargeExpiry);
}

void SetEvents(const Transitions& transitions, Params& params) {
  params.SetTable("step_events", transitions, kUser, kEventType, kResource,
                  Column("related_payment", [](const OwnedTransition* owned) {
                    const std::optional<std::string>& payment = owned->related_payment;
                    return payment ? std::optional(Bytes{*payment}) : std::nullopt;
                  }));
}

}  // namespace oncepay
