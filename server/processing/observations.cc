#include "processing/observations.h"

#include "absl/status/status_macros.h"
#include "payments/saved_methods.h"
#include "processing/poll_jobs.h"

namespace oncepay {
namespace {

// A time-out, or a refusal of ours, is no doing of the processor's, whoever has noticed it.
std::string_view ActorOf(const Transition& transition) {
  constexpr auto kOwnCodes =
      std::to_array<std::string_view>({kChargeTimedOut, "authentication_timed_out",
                                       "customer_not_allowed", "saved_method_deleted"});
  const bool is_ours = transition.event_type == "payment.failed" &&
                       std::ranges::count(kOwnCodes, transition.payment.failure_code()) > 0;
  return is_ours ? kOwnActor : kProcessorActor;
}

}  // namespace

absl::StatusOr<Observations> Observations::Lock(Session& session, const Processing& processing,
                                                const std::vector<OwnedId>& payments) {
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, payments));
  Observations locked(processing, std::move(work));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, payments, locked.records_));
  ABSL_RETURN_IF_ERROR(ReadDisputes(session, payments, locked.records_));
  return locked;
}

absl::StatusOr<Observations> Observations::LockToAnswer(Session& session,
                                                        const Processing& processing,
                                                        const std::vector<OperationPlace>& places) {
  std::vector<OwnedId> payments;
  std::vector<OwnedId> refunded;
  std::vector<OwnedId> refunds;
  for (const auto& [payment, resource_id] : places) {
    payments.push_back(payment);
    if (PaymentIdOf(resource_id) == payment.second) continue;
    refunded.push_back(payment);
    refunds.emplace_back(payment.first, resource_id);
  }
  ABSL_ASSIGN_OR_RETURN(UnitOfWork work, UnitOfWork::Lock(session, payments, refunds));
  Observations locked(processing, std::move(work));
  ABSL_RETURN_IF_ERROR(ReadRefunds(session, refunded, locked.records_));
  return locked;
}

absl::StatusOr<bool> Observations::Observe(const OwnedId& payment, const Observation& observation) {
  const std::string& user = payment.first;
  if (Find(payment) == nullptr) return absl::InternalError("an observation has no payment");
  PaymentRecords& records = records_[payment];
  records.payment = *Find(payment);
  records.operations = work_.OperationsOf(payment);
  ABSL_ASSIGN_OR_RETURN(Findings findings,
                        oncepay::Observe(records, observation, *routing_, work_.now()));
  for (Transition& transition : findings.transitions) {
    const std::string_view actor = actor_.empty() ? ActorOf(transition) : actor_;
    ABSL_RETURN_IF_ERROR(work_.Take(user, actor, std::move(transition)).status());
  }
  records.payment = *Find(payment);
  for (Discrepancy& found : findings.discrepancies) {
    const std::string& account =
        records.payment.attempts(IndexIn(records.payment, observation)).account();
    discrepancies_.push_back({std::move(found), account, payment, records.payment.currency()});
  }
  if (findings.kept) methods_.emplace_back(user, *std::move(findings.kept));
  PlanPoll(payment, records, observation);
  return findings.is_early;
}

void Observations::PlanPoll(const OwnedId& payment, const PaymentRecords& records,
                            const Observation& observation) {
  const AccountTerms* account = routing_->Find(records.payment.account());
  if (account != nullptr && !account->can_read) return;
  const int current = CurrentIndex(records.payment);
  WantedJob poll{payment.first, AttemptId(records.payment, current), records.payment.account()};
  // A success that is not an answer may be old. Its refunds and disputes come in a poll of their
  // own, which no payer waits for.
  if (observation.payment && observation.operation_id.empty() &&
      IndexIn(records.payment, observation) == current &&
      records.payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) {
    polls_.push_back(poll);
  } else if (const auto delay = NextPoll(records, absl::Now())) {
    std::tie(poll.priority, poll.delay) = std::pair(Priority::kBulk, *delay);
    polls_.push_back(poll);
  }
}

absl::Status Observations::Answer(const OperationPlace& place, const Outcome& outcome) {
  ABSL_RETURN_IF_ERROR(
      Observe(place.payment, AnswerTo(OperationAt(place).value(), outcome)).status());
  const std::optional<LockedOperation> left = OperationAt(place);
  return Invariant(!left || left->is_accepted || left->id.empty(),
                   "an answer ends, accepts or replaces its operation");
}

absl::Status Observations::Write(Session& session) const {
  // First, so that whoever hears of the approval has heard of its method.
  for (const auto& [user, method] : methods_)
    ABSL_RETURN_IF_ERROR(KeepMethod(session, user, method, work_.now()));
  ABSL_RETURN_IF_ERROR(work_.Write(session, jobs_));
  for (const NewDiscrepancy& found : discrepancies_)
    ABSL_RETURN_IF_ERROR(RecordDiscrepancy(session, found));
  return ScheduleJobs(session, kPollJob, polls_);
}

}  // namespace oncepay
