#include "payments/transitions.h"

#include "base/crypto.h"
#include "domain/attempt.h"

namespace oncepay {
namespace {

std::string WithoutSecrets(const pb::Payment& payment) {
  if (!payment.has_next_action() && !HasUnpaidPage(payment)) return payment.SerializeAsString();
  pb::Payment shown = payment;
  if (shown.has_next_action()) shown.mutable_next_action()->clear_redirect_url();
  // At Adyen the URL follows from it.
  shown.clear_page_reference();
  return shown.SerializeAsString();
}

// NULL where no operation is owed.
template <typename Get>
auto OfOperation(std::string_view name, Get get) {
  return Column(name, [get](const OwedJob& row) {
    return row.operation != nullptr ? std::optional(std::invoke(get, *row.operation))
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
          .begin_by = asked + (begin_by - row.Time("now")),
          .create_time = asked + (row.Time("operation_created_at") - row.Time("now")),
          .account = row.String("operation_account"),
          .is_awaited = static_cast<Priority>(row.Int("priority")) == Priority::kAwaited};
}

OwnedTransition::OwnedTransition(std::string owner, std::string_view cause, Transition taken)
    : user(std::move(owner)),
      actor(cause),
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
      Column("actor", &OwnedTransition::actor),
      Column("resource", [](const OwnedTransition* owned) { return Bytes{owned->resource}; }));
}

void AddOperations(const std::vector<OwedJob>& rows, Priority priority, Reservation& reservation,
                   Params& params) {
  const auto priority_of = [priority](const Operation& owed) {
    return owed.is_awaited ? priority : Priority::kSoon;
  };
  params.Set("lease_duration", reservation.lease_duration())
      .SetTable("changes", rows,
                OfOperation("operation_id", [](const Operation&) { return NewId("op_"); }),
                OfOperation("action", [](const Operation& owed) { return NameOf(owed.kind); }),
                OfOperation("owed_amount", &Operation::amount),
                OfOperation("is_preparing", &Operation::is_preparing),
                OfOperation(
                    "priority",
                    [&](const Operation& owed) { return static_cast<int64_t>(priority_of(owed)); }),
                Column("charge_timeout",
                       [](const OwedJob& row) {
                         return row.operation != nullptr ? row.operation->timeout : std::nullopt;
                       }),
                Column("lease", [&](const OwedJob& row) -> std::optional<int64_t> {
                  if (row.operation == nullptr || row.is_leased) return std::nullopt;
                  return reservation.Lease(
                      {row.user, row.subject, row.operation->account, priority_of(*row.operation)});
                }));
}

}  // namespace oncepay
