#include "payments/on_citus.h"

#include "absl/container/flat_hash_set.h"
#include "payments/payments_sql.h"
#include "postgres/placement.h"

namespace oncepay {
namespace {

struct Beginning {
  absl::Time horizon;
  int64_t serial;

  bool IsLate(const Request* call) const {
    return call != nullptr && call->key && call->key->first_sent <= horizon;
  }
};

absl::StatusOr<Beginning> Begin(Session& session, absl::Duration ttl) {
  return session.QueryOne(
      payments_sql::kBeginOnCitus, Params().Set("ttl", ttl),
      [](const Row& row) { return Beginning{row.Time("horizon"), row.Int("serial")}; });
}

std::optional<Bytes> HashOf(const Request* call) {
  return call != nullptr && call->key ? std::optional(Bytes{call->key->hash}) : std::nullopt;
}

Bytes RequestOf(const Request* call) {
  return call != nullptr ? Bytes{call->serialized()} : Bytes{};
}

Committed CommittedAt(const Row& row, absl::Duration ttl, const Request* call,
                      const OwnedTransition& taken) {
  const absl::Time now = row.Time("now");
  return {{call != nullptr ? call->Giving(taken.transition.resource_id(), taken.resource) : Used(),
           now, now + ttl},
          /*by_this_call=*/true};
}

// A transition, and the update_time of the payment that it starts from.
struct Decided {
  OwnedTransition owned;
  absl::Time read_version;
};

std::optional<Decided> DecideAhead(const Proposal& proposal, const Row& row) {
  const pb::Payment payment = ReadPayment(row);
  const absl::Time version = ToTime(payment.update_time());
  absl::StatusOr<Transition> transition = proposal.decide(payment);
  if (!transition.ok() || transition->refund || !CheckInvariants(*transition).ok())
    return std::nullopt;
  transition->Stamp(std::max(row.Time("read_at"), version + absl::Microseconds(1)));
  return Decided{{proposal.payment.first, *std::move(transition)}, version};
}

}  // namespace

absl::StatusOr<Verdicts> CreateOnCitus(Session& session, absl::Duration ttl,
                                       const std::vector<CreateCall*>& batch, bool bulk) {
  ABSL_ASSIGN_OR_RETURN(const Beginning beginning, Begin(session, ttl));
  std::vector<std::string> users;
  users.reserve(batch.size());
  for (const CreateCall* call : batch) users.push_back(call->caller.user);
  ABSL_ASSIGN_OR_RETURN(Nodes nodes, GroupByNode(session, users));
  absl::flat_hash_set<OwnedId> references;
  for (Indexes& indexes : nodes) {
    std::erase_if(indexes, [&](size_t i) {
      const std::string& reference = batch[i]->created.transition.payment.reference();
      // The function works in the order of the keys, but of two calls the first must win.
      return (!reference.empty() && !references.emplace(users[i], reference).second) ||
             beginning.IsLate(batch[i]);
    });
  }
  const auto params_for = [&](const Indexes& indexes) {
    Transitions transitions;
    for (const size_t i : indexes) transitions.push_back(&batch[i]->created);
    Params params;
    SetNewPayments(transitions, params);
    params.Set("ttl", ttl)
        .Set("serial", beginning.serial)
        .Set("bulk", bulk)
        .SetTable("keys", indexes, Column("key_hash", [&](size_t i) { return HashOf(batch[i]); }),
                  Column("request", [&](size_t i) { return RequestOf(batch[i]); }));
    return params;
  };
  Verdicts verdicts(batch.size(), Again{});
  ABSL_RETURN_IF_ERROR(CallOnEachNode(session, payments_sql::kCreateOnCitus, nodes, users,
                                      params_for, [&](size_t i, const Row& row) {
                                        verdicts[i] =
                                            CommittedAt(row, ttl, batch[i], batch[i]->created);
                                      }));
  return verdicts;
}

absl::StatusOr<Verdicts> TakeStepsOnCitus(Session& session, absl::Duration ttl,
                                          const std::vector<Proposal>& proposals) {
  std::vector<OwnedId> payments;
  std::vector<std::string> users;
  users.reserve(proposals.size());
  for (const Proposal& proposal : proposals)
    users.push_back(payments.emplace_back(proposal.payment).first);
  ABSL_ASSIGN_OR_RETURN(Nodes nodes, GroupByNode(session, users));
  std::vector<std::optional<Decided>> decided(proposals.size());
  ABSL_RETURN_IF_ERROR(CallOnEachNode(
      session, payments_sql::kReadOnCitus, nodes, users,
      [&](const Indexes& indexes) { return Wanted(payments, indexes); },
      [&](size_t i, const Row& row) { decided[i] = DecideAhead(proposals[i], row); }));

  // After the read, so that each event's serial is above that of its payment's last.
  ABSL_ASSIGN_OR_RETURN(const Beginning beginning, Begin(session, ttl));
  for (Indexes& indexes : nodes)
    std::erase_if(indexes,
                  [&](size_t i) { return !decided[i] || beginning.IsLate(proposals[i].call); });
  const auto params_for = [&](const Indexes& indexes) {
    Transitions transitions;
    for (const size_t i : indexes) transitions.push_back(&decided[i]->owned);
    Params params;
    SetPaymentSteps(transitions, params);
    params.Set("ttl", ttl)
        .Set("serial", beginning.serial)
        .SetTable("guards", indexes,
                  Column("read_version", [&](size_t i) { return decided[i]->read_version; }),
                  Column("key_hash", [&](size_t i) { return HashOf(proposals[i].call); }),
                  Column("request", [&](size_t i) { return RequestOf(proposals[i].call); }),
                  Column("closed_id", [&](size_t i) { return proposals[i].closed_operation; }),
                  Column("closed_kind", [&](size_t i) { return proposals[i].closed_kind; }),
                  Column("closed_lease", [&](size_t i) { return proposals[i].closed_lease; }));
    return params;
  };
  Verdicts verdicts(proposals.size(), Again{});
  ABSL_RETURN_IF_ERROR(CallOnEachNode(session, payments_sql::kTakeStepsOnCitus, nodes, users,
                                      params_for, [&](size_t i, const Row& row) {
                                        verdicts[i] = CommittedAt(row, ttl, proposals[i].call,
                                                                  decided[i]->owned);
                                      }));
  return verdicts;
}

}  // namespace oncepay
