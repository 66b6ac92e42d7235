#include "processing/charge_tokens.h"

#include "accounts/customers.h"
#include "payments/saved_methods.h"

namespace oncepay {
namespace {

using OperationBatch = std::vector<OperationJob*>;

bool IsCharge(const OperationJob& job) {
  return job.operation && job.operation->kind == OperationKind::kCharge;
}

// One with a reference has passed this stage before.
bool IsFirstStep(const OperationJob& job) {
  return IsCharge(job) && job.operation->reference.empty();
}

Outcome Refused(const char* code, const char* message) {
  return {.state = Outcome::State::kFailed, .failure_code = code, .failure_message = message};
}

absl::Status CheckCustomers(Session& session, OperationBatch jobs) {
  std::erase_if(jobs, [](const OperationJob* job) {
    return !IsFirstStep(*job) || job->payment.customer().empty();
  });
  if (jobs.empty()) return absl::OkStatus();
  std::vector<CustomerUse> uses;
  for (const OperationJob* job : jobs)
    uses.push_back({job->account, job->user, job->subject, job->payment.customer()});
  ABSL_ASSIGN_OR_RETURN(const std::vector<bool> allowed, ClaimCustomers(session, uses));
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!allowed[i])
      jobs[i]->refusal = Refused("customer_not_allowed", "This customer is not one of yours.");
  }
  return absl::OkStatus();
}

// An earlier try may have reached the processor. It is then settled as if its time were over,
// unless only a hold can come of it, and a webhook will tell of that.
void StopCharge(OperationJob& job) {
  Operation& operation = job.operation.value();
  operation.begin_by = absl::InfinitePast();
  if (job.client->adapter().abilities().authorizes_first) job.refusal = ChargeTimedOut();
}

absl::Status UseSavedMethods(Session& session, OperationBatch jobs) {
  std::erase_if(jobs, [](const OperationJob* job) {
    return !job->operation || !IsSavedMethodId(job->payment.payment_method());
  });
  std::vector<OwnedId> ids;
  for (const OperationJob* job : jobs) ids.emplace_back(job->user, job->payment.payment_method());
  ABSL_ASSIGN_OR_RETURN(KeptMethods methods, ReadKeptMethods(session, ids));
  for (OperationJob* job : jobs) {
    const KeptMethod& method =
        job->method.emplace(methods[OwnedId(job->user, job->payment.payment_method())]);
    job->payment.set_payment_method(method.token);
    job->payment.set_customer(method.customer);
    if (method.is_deleted() && IsCharge(*job)) StopCharge(*job);
  }
  return absl::OkStatus();
}

absl::Status UsePayers(Session& session, OperationBatch jobs) {
  std::erase_if(jobs, [](const OperationJob* job) {
    return !IsFirstStep(*job) || !job->payment.save_payment_method();
  });
  std::vector<Payer*> payers;
  for (OperationJob* job : jobs) {
    job->payer = {job->user, job->account, job->payment.payer()};
    payers.push_back(&job->payer);
  }
  ABSL_RETURN_IF_ERROR(NamePayers(session, payers));
  for (OperationJob* job : jobs) job->payment.set_customer(job->payer.customer);
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadTokens(Session& session, const OperationBatch& jobs) {
  for (OperationJob* job : jobs) {
    job->refusal.reset();
    job->method.reset();
  }
  ABSL_RETURN_IF_ERROR(CheckCustomers(session, jobs));
  ABSL_RETURN_IF_ERROR(UseSavedMethods(session, jobs));
  return UsePayers(session, jobs);
}

void CompleteReport(OperationJob& job) {
  auto* outcome = std::get_if<Outcome>(&job.report);
  if (outcome == nullptr || !job.method || !IsCharge(job)) return;
  if (job.method->is_deleted() && outcome->failure_code == kChargeTimedOut) {
    outcome->failure_code = "saved_method_deleted";
    outcome->failure_message = "The saved method has been deleted. The payer has not been charged.";
    outcome->advice = pb::FAILURE_ADVICE_ASK_PAYER;
  }
  if (outcome->method.summary.last4().empty())
    outcome->method.summary = job.method->shown.summary();
}

absl::Status RecordTokens(Session& session, const OperationBatch& jobs) {
  std::vector<WantedJob> doubtful;
  for (const OperationJob* job : jobs) {
    ABSL_RETURN_IF_ERROR(NoteCustomer(session, job->payer, job->report.customer));
    // The processor may have removed it without a word.
    const auto* outcome = std::get_if<Outcome>(&job->report);
    if (outcome != nullptr && outcome->state == Outcome::State::kFailed && IsCharge(*job) &&
        job->method && !job->method->is_deleted() &&
        outcome->advice != pb::FAILURE_ADVICE_RETRY_LATER)
      doubtful.push_back({job->user, job->method->shown.id(), job->account, Priority::kBulk});
  }
  return ScheduleJobs(session, kMethodJob, doubtful);
}

}  // namespace oncepay
