#include "processing/observations.h"

#include "absl/status/status_macros.h"
#include "processing/poll_jobs.h"

namespace oncepay {

absl::StatusOr<Observations> Observations::Lock(Session& session,
                                                const std::vector<OwnedId>& payments) {
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, payments));
  Observations locked(std::move(work));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, payments, locked.records_));
  ABSL_RETURN_IF_ERROR(ReadDisputes(session, payments, locked.records_));
  return locked;
}

absl::StatusOr<Observations> Observations::LockToAnswer(Session& session,
                                                        const std::vector<OperationPlace>& places) {
  std::vector<OwnedId> payments;
  std::vector<OwnedId> refunded;
  std::vector<OwnedId> refunds;
  for (const auto& [payment, resource_id] : places) {
    payments.push_back(payment);
    if (resource_id == payment.second) continue;
    refunded.push_back(payment);
    refunds.emplace_back(payment.first, resource_id);
  }
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, payments, refunds));
  Observations locked(std::move(work));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, refunded, locked.records_));
  return locked;
}

absl::StatusOr<bool> Observations::Observe(const OwnedId& payment, const Observation& observation) {
  const auto& [user, id] = payment;
  if (Find(payment) == nullptr) return absl::InternalError("an observation has no payment");
  PaymentRecords& records = records_[payment];
  records.payment = *Find(payment);
  records.operation = work_.OperationOf(payment);
  ABSL_ASSIGN_OR_RETURN(Findings findings, oncepay::Observe(records, observation));
  for (Transition& transition : findings.transitions)
    ABSL_RETURN_IF_ERROR(work_.Take(user, std::move(transition)).status());
  records.payment = *Find(payment);
  const std::string& account = records.payment.processor();
  for (Discrepancy& found : findings.discrepancies)
    discrepancies_.push_back({std::move(found), account, payment, records.payment.currency()});

  // A success that is not an answer may be old. Its refunds and disputes come in a poll of their
  // own, which no payer waits for.
  if (observation.payment && observation.operation_id.empty() &&
      records.payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) {
    polls_.push_back({user, id, account, Priority::kSoon});
  } else if (const auto delay = NextPoll(records, absl::Now())) {
    polls_.push_back({user, id, account, Priority::kBulk, *delay});
  }
  return findings.is_early;
}

absl::Status Observations::Answer(const OperationPlace& place, const Outcome& outcome) {
  ABSL_RETURN_IF_ERROR(
      Observe(place.payment, AnswerTo(OperationAt(place).value(), outcome)).status());
  const std::optional<LockedOperation> left = OperationAt(place);
  return Invariant(!left || left->is_accepted, "an answer ends or accepts its operation");
}

absl::Status Observations::Write(Session& session) const {
  ABSL_RETURN_IF_ERROR(work_.Write(session));
  for (const NewDiscrepancy& found : discrepancies_)
    ABSL_RETURN_IF_ERROR(RecordDiscrepancy(session, found));
  return ScheduleJobs(session, kPollJob, polls_);
}

}  // namespace oncepay
