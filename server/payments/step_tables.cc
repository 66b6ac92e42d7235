#include "payments/step_tables.h"

#include "base/crypto.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

using pb::Payment;
using pb::Refund;

// A column from a field of the step's payment, or of its refund.
template <typename Field>
auto OfPayment(std::string_view name, Field field) {
  return Column(name, [field](const OwnedStep* owned) -> decltype(auto) {
    return std::invoke(field, owned->step.payment);
  });
}
template <typename Field>
auto OfRefund(std::string_view name, Field field) {
  return Column(name, [field](const OwnedStep* owned) -> decltype(auto) {
    return std::invoke(field, *owned->step.refund);
  });
}

template <typename Resource>
std::string_view StatusOf(const Resource& resource) {
  return NameOf(resource.status());
}
template <typename Resource>
absl::Time UpdateTimeOf(const Resource& resource) {
  return ToTime(resource.update_time());
}
bool IsManual(const Payment& payment) {
  return payment.capture_method() == pb::CAPTURE_METHOD_MANUAL;
}

const Column kUser("user_id", &OwnedStep::user);
const Column kEventType("event_type", [](const OwnedStep* owned) -> std::string_view {
  return owned->step.event_type;
});
const Column kResource("resource", [](const OwnedStep* owned) { return Bytes{owned->resource}; });
// These three are NULL where nothing is owed.
const Column kOwedId("owed_id", [](const OwnedStep* owned) {
  return owned->step.owed ? std::optional(NewId("op_")) : std::nullopt;
});
const Column kOwedKind("owed_kind", [](const OwnedStep* owned) {
  return owned->step.owed ? std::optional(NameOf(owned->step.owed->kind)) : std::nullopt;
});
const Column kOwedAmount("owed_amount", [](const OwnedStep* owned) {
  return owned->step.owed ? std::optional(owned->step.owed->amount) : std::nullopt;
});

}  // namespace

void SetNewPayments(const Steps& steps, Params& params) {
  params.SetTable(
      "new_payments", steps, kUser, OfPayment("id", &Payment::id),
      OfPayment("amount", &Payment::amount), OfPayment("currency", &Payment::currency),
      OfPayment("status", StatusOf<Payment>), OfPayment("manual_capture", IsManual),
      OfPayment("description", &Payment::description), OfPayment("metadata", MetadataColumn),
      OfPayment("reference", ReferenceColumn<Payment>),
      OfPayment("payment_method", &Payment::payment_method),
      OfPayment("customer", &Payment::customer), OfPayment("processor", &Payment::processor),
      kEventType, kResource, kOwedId, kOwedKind, kOwedAmount);
}

void SetChangedPayments(const Steps& steps, Params& params) {
  params.SetTable("changed_payments", steps, kUser, OfPayment("id", &Payment::id),
                  OfPayment("updated_at", UpdateTimeOf<Payment>),
                  OfPayment("status_name", StatusOf<Payment>),
                  OfPayment("captured_amount", &Payment::captured_amount),
                  OfPayment("refunded_amount", &Payment::refunded_amount),
                  OfPayment("pending_refund_amount", &Payment::pending_refund_amount),
                  OfPayment("failure_code", &Payment::failure_code),
                  OfPayment("processor", &Payment::processor),
                  OfPayment("processor_reference", &Payment::processor_reference),
                  OfPayment("payment_method", &Payment::payment_method),
                  OfPayment("customer", &Payment::customer));
}

void SetPaymentSteps(const Steps& steps, Params& params) {
  params.SetTable("steps", steps, kUser, OfPayment("id", &Payment::id),
                  OfPayment("updated_at", UpdateTimeOf<Payment>),
                  OfPayment("status", StatusOf<Payment>),
                  OfPayment("captured_amount", &Payment::captured_amount),
                  OfPayment("failure_code", &Payment::failure_code),
                  OfPayment("processor", &Payment::processor),
                  OfPayment("processor_reference", &Payment::processor_reference),
                  OfPayment("payment_method", &Payment::payment_method),
                  OfPayment("customer", &Payment::customer), kEventType, kResource, kOwedId,
                  kOwedKind, kOwedAmount);
}

void SetChangedRefunds(const Steps& steps, Params& params) {
  params.SetTable(
      "changed_refunds", steps, kUser, OfRefund("id", &Refund::id),
      OfRefund("updated_at", UpdateTimeOf<Refund>), OfRefund("payment_id", &Refund::payment_id),
      OfRefund("amount", &Refund::amount), OfRefund("currency", &Refund::currency),
      OfRefund("reference", ReferenceColumn<Refund>), OfRefund("status", StatusOf<Refund>),
      OfRefund("failure_code", &Refund::failure_code),
      OfRefund("processor_reference", &Refund::processor_reference));
}

void SetOwedWork(const Steps& steps, Params& params) {
  params.SetTable(
      "owed_work", steps, kUser,
      Column("resource_id", [](const OwnedStep* owned) { return owned->step.resource_id(); }),
      OfPayment("payment_id", &Payment::id), OfPayment("processor", &Payment::processor), kOwedId,
      kOwedKind, kOwedAmount);
}

void SetEvents(const Steps& steps, Params& params) {
  params.SetTable("step_events", steps, kUser, kEventType, kResource,
                  Column("related_payment", [](const OwnedStep* owned) {
                    return owned->step.refund ? std::optional(Bytes{owned->related_payment})
                                              : std::nullopt;
                  }));
}

}  // namespace oncepay
