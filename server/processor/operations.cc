#include "processor/operations.h"

#include "absl/status/status_macros.h"
#include "payments/on_citus.h"
#include "postgres/placement.h"
#include "processor/backoff.h"
#include "processor/books.h"
#include "processor/processor_sql.h"

namespace oncepay {
namespace {

using Attempts = std::vector<const Attempted*>;

constexpr absl::Duration kLongestBackoff = absl::Minutes(5);

absl::Duration Delay(const Attempted* attempt) {
  const auto* unknown = std::get_if<Unknown>(&attempt->report);
  if (unknown == nullptr) return absl::ZeroDuration();
  const Operation& operation = attempt->operation;
  // A charge is tried more often as its time runs out, so that it outlasts any shorter outage.
  const absl::Duration most = operation.MayBegin()
                                  ? std::clamp((operation.begin_by - absl::Now()) / 4,
                                               absl::Milliseconds(250), kLongestBackoff)
                                  : kLongestBackoff;
  return unknown->retry_after.value_or(Backoff(operation.attempt, most));
}

// `@reports`. Its first columns pick out an operation for as long as its lease is the latest.
template <typename... More>
Params Reports(const Attempts& attempts, const More&... more) {
  Params params;
  params.SetTable(
      "reports", attempts, Column("user_id", [](const Attempted* a) { return a->operation.user; }),
      Column("resource_id", [](const Attempted* a) { return a->operation.resource_id; }),
      Column("id", [](const Attempted* a) { return a->operation.id; }),
      Column("lease", [](const Attempted* a) { return a->operation.lease; }),
      Column("kind", [](const Attempted* a) { return NameOf(a->operation.kind); }), more...);
  return params;
}

std::optional<std::string> NewReference(const Attempted* attempt) {
  const auto* progress = std::get_if<Progress>(&attempt->report);
  return progress != nullptr ? std::optional(progress->reference) : std::nullopt;
}

std::string Cause(const Attempted* attempt) {
  const auto* unknown = std::get_if<Unknown>(&attempt->report);
  return unknown != nullptr ? unknown->cause : "";
}

bool IsPaused(const Attempted* attempt) {
  const auto* unknown = std::get_if<Unknown>(&attempt->report);
  return unknown != nullptr && unknown->is_paused;
}

absl::StatusOr<size_t> Reschedule(Session& session, const Attempts& attempts) {
  size_t counted = 0;
  if (attempts.empty()) return counted;
  ABSL_RETURN_IF_ERROR(
      session.Run(processor_sql::kReschedule,
                  Reports(attempts, Column("delay", Delay), Column("new_reference", NewReference),
                          Column("error", Cause), Column("is_paused", IsPaused)),
                  [&](const Row&) { ++counted; }));
  return counted;
}

Observation ObservationOf(const Attempted& attempt) {
  const Operation& operation = attempt.operation;
  const auto& outcome = std::get<Outcome>(attempt.report);
  if (operation.kind == OperationKind::kRefund)
    return {.refunds = {{outcome, operation.resource_id, operation.amount}}};
  return {.payment = outcome, .is_answer = true};
}

absl::StatusOr<size_t> SettleAll(Session& session, const Attempts& attempts) {
  if (attempts.empty()) return 0;
  std::vector<OwnedId> payments;
  std::vector<OwnedId> refunded;
  for (const Attempted* attempt : attempts) {
    payments.emplace_back(attempt->operation.user, attempt->operation.payment.id());
    if (attempt->operation.kind == OperationKind::kRefund) refunded.push_back(payments.back());
  }
  ABSL_ASSIGN_OR_RETURN(Books books, Books::Lock(session, payments));
  ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> closed,
                        session.Query(processor_sql::kClose, Reports(attempts),
                                      [&](const Row& row) { return row.Index(attempts.size()); }));
  // A charge that has been turned into a cancel meanwhile stays, and the cancel learns the outcome.
  if (closed.size() < attempts.size()) {
    ABSL_RETURN_IF_ERROR(Reschedule(session, attempts).status());
  }
  ABSL_RETURN_IF_ERROR(books.AddRefunds(session, refunded));
  for (const size_t index : closed) {
    ABSL_RETURN_IF_ERROR(books.Observe(payments[index], ObservationOf(*attempts[index]),
                                       attempts[index]->operation.kind));
  }
  ABSL_RETURN_IF_ERROR(books.Write(session));
  return closed.size();
}

// An error unless the answer leads to one transition of the payment, and to nothing else.
absl::StatusOr<Transition> OnlyStep(const Attempted& attempt, const pb::Payment& payment) {
  PaymentRecords records{payment, attempt.operation.kind};
  ABSL_ASSIGN_OR_RETURN(Findings findings, Observe(records, ObservationOf(attempt)));
  if (findings.transitions.size() != 1 || std::get<Outcome>(attempt.report).look_again ||
      NextLook(records, absl::Now()))
    return absl::AbortedError("more follows");
  return std::move(findings.transitions.front());
}

// Leaves in `attempts` those that must take the usual way, and returns how many it has settled.
absl::StatusOr<size_t> SettleOnCitus(Session& session, Attempts& attempts) {
  if (attempts.empty() || !session.IsCitus()) return 0;
  std::vector<Proposal> proposals;
  for (const Attempted* attempt : attempts) {
    const Operation& operation = attempt->operation;
    proposals.push_back({{operation.user, operation.resource_id},
                         std::bind_front(OnlyStep, std::cref(*attempt)),
                         /*call=*/nullptr,
                         operation.id,
                         operation.lease,
                         NameOf(operation.kind)});
  }
  ABSL_ASSIGN_OR_RETURN(const Verdicts verdicts,
                        TakeStepsOnCitus(session, absl::ZeroDuration(), proposals));
  for (size_t i = 0; i < attempts.size(); ++i) {
    if (std::holds_alternative<Committed>(verdicts[i])) attempts[i] = nullptr;
  }
  return std::erase(attempts, nullptr);
}

}  // namespace

Operation ReadOperation(const Row& row, absl::Time asked) {
  const absl::Time begin_by = row.TimeOrNull("begin_by").value_or(absl::InfiniteFuture());
  return Operation{.user = row.String("user_id"),
                   .id = row.String("operation_id"),
                   .kind = ReadOperationKind(row),
                   .resource_id = row.String("resource_id"),
                   .amount = row.Int("operation_amount"),
                   .lease = row.Int("lease"),
                   .attempt = row.Int("attempts"),
                   .reference = row.String("operation_reference"),
                   .bulk = row.Bool("bulk"),
                   .begin_by = asked + (begin_by - row.Time("now"))};
}

absl::StatusOr<absl::Time> EarliestDue(Session& session) {
  return session.QueryOne(processor_sql::kEarliestDue, {},
                          [](const Row& row) { return row.Time("time"); });
}

absl::StatusOr<std::vector<Operation>> Lease(Session& session, const LeaseTerms& terms) {
  const auto read = [asked = absl::Now()](const Row& row) {
    Operation operation = ReadOperation(row, asked);
    operation.payment = ReadPayment(row);
    return operation;
  };
  Params search;
  search.Set("account", terms.account)
      .Set("account_id", terms.account_id)
      .Set("since", terms.since)
      .Set("count", static_cast<int64_t>(terms.count))
      .Set("bulk_count", static_cast<int64_t>(terms.bulk_count));
  if (!session.IsCitus())
    return session.Query(
        processor_sql::kLease,
        search.Set("duration", terms.duration).Set("prepares", terms.prepares_charges), read);
  ABSL_ASSIGN_OR_RETURN(const std::vector<OwnedId> due,
                        session.Query(processor_sql::kFindDueOnCitus, search, [](const Row& row) {
                          return OwnedId(row.Text("user_id"), row.Text("resource_id"));
                        }));
  std::vector<std::string> users;
  users.reserve(due.size());
  for (const OwnedId& id : due) users.push_back(id.first);
  ABSL_ASSIGN_OR_RETURN(const Nodes nodes, GroupByNode(session, users));
  std::vector<Operation> operations;
  ABSL_RETURN_IF_ERROR(CallOnEachNode(
      session, processor_sql::kLeaseOnCitus, nodes, users,
      [&](const Indexes& indexes) {
        return Wanted(due, indexes)
            .Set("duration", terms.duration)
            .Set("prepares", terms.prepares_charges);
      },
      [&](size_t /*index*/, const Row& row) { operations.push_back(read(row)); }));
  return operations;
}

absl::StatusOr<size_t> Record(Session& session, std::span<const Attempted> attempts) {
  Attempts finished;
  Attempts unfinished;
  for (const Attempted& attempt : attempts)
    (std::holds_alternative<Outcome>(attempt.report) ? finished : unfinished).push_back(&attempt);
  ABSL_ASSIGN_OR_RETURN(size_t counted, SettleOnCitus(session, finished));
  if (finished.empty() && unfinished.empty()) return counted;
  ABSL_RETURN_IF_ERROR(session.Transact([&]() -> absl::Status {
    // Payments are always locked before operations.
    ABSL_ASSIGN_OR_RETURN(const size_t settled, SettleAll(session, finished));
    ABSL_ASSIGN_OR_RETURN(const size_t rescheduled, Reschedule(session, unfinished));
    counted += rescheduled + settled;
    return absl::OkStatus();
  }));
  return counted;
}

}  // namespace oncepay
