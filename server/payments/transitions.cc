#include "payments/transitions.h"

#include "base/crypto.h"

namespace oncepay {
namespace {

std::string WithoutSecrets(const pb::Payment& payment) {
  if (!payment.has_next_action()) return payment.SerializeAsString();
  pb::Payment shown = payment;
  shown.mutable_next_action()->clear_redirect_url();
  return shown.SerializeAsString();
}

// NULL where no operation is owed.
template <typename Get>
auto OfOperation(std::string_view name, Get get) {
  return Column(name, [get](const OwnedTransition* owned) {
    return owned->OwesOperation() ? std::optional(get(*owned, *owned->transition.operation))
                                  : std::nullopt;
  });
}

}  // namespace

Operation ReadOperation(const Row& row, absl::Time asked) {
  const absl::Time begin_by = row.TimeOrNull("begin_by").value_or(absl::InfiniteFuture());
  return {.kind = row.Enum<OperationKind>("action", kOperationNames),
          .amount = row.Int("operation_amount"),
          .is_preparing = row.Bool("is_preparing"),
          .is_accepted = !row.TextOrNull("due_at"),
          .id = row.String("operation_id"),
          .resource_id = row.String("subject"),
          .reference = row.String("operation_reference"),
          .tries = row.Int("tries"),
          .begin_by = asked + (begin_by - row.Time("now"))};
}

OwnedTransition::OwnedTransition(std::string owner, Transition taken)
    : user(std::move(owner)),
      transition(std::move(taken)),
      resource(WithoutSecrets(transition.payment)) {
  if (transition.refund)
    related_payment = std::exchange(resource, transition.refund->SerializeAsString());
  if (transition.dispute)
    related_payment = std::exchange(resource, transition.dispute->SerializeAsString());
}

Params Naming(const Transitions& transitions) {
  Params params;
  params.SetTable("changes", transitions, Column("user_id", &OwnedTransition::user),
                  Column("subject", [](const OwnedTransition* owned) -> std::string_view {
                    return owned->transition.resource_id();
                  }));
  return params;
}

void AddFields(const Transitions& transitions, bool of_payment, Fields fields, Params& params) {
  std::vector<const google::protobuf::Message*> resources;
  resources.reserve(transitions.size());
  for (const OwnedTransition* owned : transitions) {
    const Transition& transition = owned->transition;
    resources.push_back(&transition.payment);
    if (!of_payment && transition.refund) resources.back() = &*transition.refund;
    if (!of_payment && transition.dispute) resources.back() = &*transition.dispute;
  }
  SetFields("changes", resources, fields, params);
}

void AddEvents(const Transitions& transitions, Params& params) {
  params.SetTable(
      "changes", transitions,
      Column("event_type",
             [](const OwnedTransition* owned) -> std::string_view {
               return owned->transition.event_type;
             }),
      Column("resource", [](const OwnedTransition* owned) { return Bytes{owned->resource}; }));
}

void AddOperations(const Transitions& transitions, Priority priority, Reservation& reservation,
                   Params& params) {
  using Owned = const OwnedTransition&;
  params.Set("priority", static_cast<int64_t>(priority))
      .Set("lease_duration", reservation.lease_duration())
      .SetTable(
          "changes", transitions,
          OfOperation("operation_id", [](Owned, const Operation&) { return NewId("op_"); }),
          OfOperation("action", [](Owned, const Operation& owed) { return NameOf(owed.kind); }),
          OfOperation("owed_amount", [](Owned, const Operation& owed) { return owed.amount; }),
          OfOperation("is_preparing",
                      [](Owned, const Operation& owed) { return owed.is_preparing; }),
          Column("charge_timeout",
                 [](const OwnedTransition* owned) { return owned->transition.charge_timeout; }),
          Column("lease", [&](const OwnedTransition* owned) -> std::optional<int64_t> {
            if (!owned->OwesOperation()) return std::nullopt;
            const Transition& transition = owned->transition;
            return reservation.Lease(
                {owned->user, transition.resource_id(), transition.payment.processor(), priority});
          }));
}

}  // namespace oncepay
