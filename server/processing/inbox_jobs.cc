#include "processing/inbox_jobs.h"

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "base/backoff.h"
#include "base/limits.h"
#include "processing/inbox.h"
#include "processing/observations.h"

namespace oncepay {
namespace {

Observation ObservationOf(const Notification& notification) {
  return std::visit(
      absl::Overload([](Hint) { return Observation(); },
                     [](const SeenAttempt& seen) {
                       return Observation{.payment = seen.outcome,
                                          .operation_id = seen.operation_id};
                     },
                     [](const SeenRefund& seen) { return Observation{.refunds = {seen}}; },
                     [](const pb::Dispute& seen) { return Observation{.disputes = {seen}}; }),
      notification.word);
}

}  // namespace

InboxJobs::InboxJobs(const std::string& account, std::function<void()> on_commit)
    : JobsOf({.kind = kInboxJob,
              .accounts = {account},
              .capacity = 256,
              .timeout = limits::kDatabaseWait,
              .longest_backoff = absl::Minutes(5),
              .on_commit = std::move(on_commit)}) {}

absl::Status InboxJobs::Record(Session& session, const Batch& jobs) {
  const std::string& account = terms().accounts.front();
  std::vector<std::string> references;
  for (const Job* job : jobs) references.push_back(job->subject);
  ABSL_ASSIGN_OR_RETURN(const auto owners, FindByReference(session, account, references));
  std::vector<OwnedId> payments;
  for (const auto& [reference, owner] : owners) payments.push_back(owner.payment);
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, payments));
  ABSL_ASSIGN_OR_RETURN(std::vector<Notification> waiting,
                        ReadUnapplied(session, account, references));
  // The words on an attempt itself go first, since the others may be waiting for them.
  std::ranges::stable_partition(waiting, [](const Notification& one) {
    return std::holds_alternative<SeenAttempt>(one.word);
  });

  std::vector<std::string> applied;
  // By reference: how long until the next of those that are left arrives. Not positive if it has.
  absl::flat_hash_map<std::string, absl::Duration> left;
  for (const Notification& one : waiting) {
    bool is_early = one.delay > absl::ZeroDuration() || !owners.contains(one.reference);
    if (!is_early) {
      ABSL_ASSIGN_OR_RETURN(
          is_early, observations.Observe(owners.at(one.reference).payment, ObservationOf(one)));
    }
    if (is_early) {
      absl::Duration& delay = left.try_emplace(one.reference, one.delay).first->second;
      delay = std::min(delay, one.delay);
    } else {
      applied.push_back(one.id);
    }
  }
  for (Job* job : jobs) {
    if (!left.contains(job->subject)) continue;
    const absl::Duration delay = left[job->subject];
    delay > absl::ZeroDuration()
        ? job->RunAgainIn(delay)
        : job->Fail("a word has come early", Backoff(job->tries, terms().longest_backoff));
  }
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  ABSL_RETURN_IF_ERROR(MarkApplied(session, account, applied));
  return observations.Write(session);
}

}  // namespace oncepay
