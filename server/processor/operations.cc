#include "processor/operations.h"

#include "absl/container/flat_hash_map.h"
#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_replace.h"
#include "payments/ledger.h"
#include "payments/rows.h"
#include "processor/processor_sql.h"

namespace oncepay {
namespace {

using Attempts = std::vector<const Attempted*>;

absl::Duration Delay(const Attempted* attempt) {
  const auto* unknown = std::get_if<Unknown>(&attempt->report);
  if (unknown == nullptr) return absl::ZeroDuration();
  thread_local absl::InsecureBitGen random;
  const absl::Duration ceiling =
      std::min(absl::Milliseconds(125) * (1 << std::min<int64_t>(attempt->operation.attempt, 20)),
               absl::Minutes(5));
  return unknown->retry_after.value_or(ceiling * absl::Uniform(random, 0.5, 1.0));
}

// $1 to $4, which pick out an operation for as long as its lease is the latest.
Params Fence(const Attempts& attempts) {
  Params params;
  params.AddColumns(
      attempts, [](const Attempted* a) { return a->operation.user; },
      [](const Attempted* a) { return a->operation.resource_id; },
      [](const Attempted* a) { return a->operation.id; },
      [](const Attempted* a) { return a->operation.lease; });
  return params;
}

absl::StatusOr<size_t> Reschedule(Session& session, const Attempts& attempts) {
  if (attempts.empty()) return 0;
  ABSL_ASSIGN_OR_RETURN(const Rows rows,
                        session.Run(processor_sql::kReschedule,
                                    Fence(attempts).AddColumns(
                                        attempts, Delay,
                                        [](const Attempted* a) {
                                          const auto* progress = std::get_if<Progress>(&a->report);
                                          return progress != nullptr ? progress->reference : "";
                                        },
                                        [](const Attempted* a) {
                                          const auto* unknown = std::get_if<Unknown>(&a->report);
                                          return unknown != nullptr ? unknown->cause : "";
                                        })));
  return rows.size();
}

absl::StatusOr<absl::flat_hash_map<std::string, pb::Refund>> RefundsOf(Session& session,
                                                                       const Attempts& attempts) {
  static const std::string statement = WithColumns(processor_sql::kGetRefunds);
  std::vector<OwnedId> ids;
  for (const Attempted* attempt : attempts) {
    if (attempt->operation.kind == OperationKind::kRefund)
      ids.emplace_back(attempt->operation.user, attempt->operation.resource_id);
  }
  absl::flat_hash_map<std::string, pb::Refund> refunds;
  if (ids.empty()) return refunds;
  ABSL_ASSIGN_OR_RETURN(
      const Rows rows,
      session.Run(statement, Params().AddColumns(ids, &OwnedId::first, &OwnedId::second)));
  for (const Row& row : rows) refunds[row.Text(0)] = ReadRefund(row);
  return refunds;
}

absl::StatusOr<size_t> SettleAll(Session& session, const Attempts& attempts) {
  if (attempts.empty()) return 0;
  std::vector<OwnedId> payments;
  for (const Attempted* attempt : attempts)
    payments.emplace_back(attempt->operation.user, attempt->operation.payment.id());
  ABSL_ASSIGN_OR_RETURN(Ledger ledger, Ledger::Lock(session, payments));
  ABSL_ASSIGN_OR_RETURN(const Rows closed, session.Run(processor_sql::kClose, Fence(attempts)));
  ABSL_ASSIGN_OR_RETURN(auto refunds, RefundsOf(session, attempts));
  for (const Row& row : closed) {
    const size_t index = row.Int(0) - 1;
    const auto& [operation, report] = *attempts.at(index);
    const pb::Payment* payment = ledger.Find(payments[index]);
    if (payment == nullptr) return absl::InternalError("an operation has no payment");
    const auto& outcome = std::get<Outcome>(report);
    ledger.Record(operation.user, operation.kind == OperationKind::kRefund
                                      ? Settle(*payment, refunds[operation.resource_id], outcome)
                                      : Settle(*payment, outcome));
  }
  ABSL_RETURN_IF_ERROR(ledger.Write(session));
  return closed.size();
}

}  // namespace

absl::StatusOr<std::vector<Operation>> Lease(Session& session, std::string_view processor,
                                             size_t count, absl::Duration duration) {
  static const std::string statement = WithColumns(processor_sql::kLease);
  // Citus cannot lock across shards. The guard on the update is enough; the lock only avoids waits.
  static const std::string on_citus =
      absl::StrReplaceAll(statement, {{"FOR UPDATE SKIP LOCKED", ""}});
  ABSL_ASSIGN_OR_RETURN(const Rows rows,
                        session.Run(session.IsCitus() ? on_citus : statement,
                                    Params::Of(processor, static_cast<int64_t>(count), duration)));
  std::vector<Operation> operations;
  for (const Row& row : rows) {
    // A kind that a later release has added is left to that release.
    if (const auto kind = OperationKindNamed(row.Text(2))) {
      operations.push_back({std::string(row.Text(0)), std::string(row.Text(1)), *kind,
                            std::string(row.Text(3)), row.Int(4), row.Int(5), row.Int(6),
                            std::string(row.Text(7)), ReadPayment(row, 8)});
    }
  }
  return operations;
}

absl::StatusOr<size_t> Record(Session& session, std::span<const Attempted> attempts) {
  Attempts finished;
  Attempts unfinished;
  for (const Attempted& attempt : attempts)
    (std::holds_alternative<Outcome>(attempt.report) ? finished : unfinished).push_back(&attempt);
  size_t counted = 0;
  ABSL_RETURN_IF_ERROR(session.Transact([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const size_t rescheduled, Reschedule(session, unfinished));
    ABSL_ASSIGN_OR_RETURN(const size_t settled, SettleAll(session, finished));
    counted = rescheduled + settled;
    return absl::OkStatus();
  }));
  return counted;
}

}  // namespace oncepay
