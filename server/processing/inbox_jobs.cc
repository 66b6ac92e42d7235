#include "processing/inbox_jobs.h"

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "base/backoff.h"
#include "base/limits.h"
#include "processing/inbox.h"
#include "processing/observations.h"

namespace oncepay {
namespace {

// About an hour of them. After that, a word whose attempt is not known is another system's.
constexpr int64_t kMostTriesForNobody = 24;

Observation ObservationOf(const Notification& notification, const std::string& attempt_id) {
  Observation observation{.attempt_id = attempt_id};
  std::visit(absl::Overload([](const auto& /*hint*/) {},
                            [&](const SeenAttempt& seen) {
                              observation.payment = seen.outcome;
                              observation.operation_id = seen.operation_id;
                            },
                            [&](const SeenRefund& seen) { observation.refunds = {seen}; },
                            [&](const pb::Dispute& seen) { observation.disputes = {seen}; }),
             notification.word);
  return observation;
}

}  // namespace

InboxJobs::InboxJobs(const Processing& processing)
    : JobsOf({.kind = kInboxJob,
              .capacity = 256,
              .timeout = limits::kDatabaseWait,
              .longest_backoff = absl::Minutes(5),
              .on_commit = processing.on_change}),
      processing_(processing) {}

Places InboxJobs::PlacesOf(const std::string& account) const {
  return {processing_.accounts.Find(account) != nullptr ? terms().capacity / 2 : 0};
}

absl::Status InboxJobs::Record(Session& session, const Batch& jobs) {
  std::map<std::string, Batch> by_account;
  for (Job* job : jobs) by_account[job->account].push_back(job);
  for (const auto& [account, some] : by_account) ABSL_RETURN_IF_ERROR(Apply(session, some));
  return absl::OkStatus();
}

// All are of one account.
absl::Status InboxJobs::Apply(Session& session, const Batch& jobs) const {
  const std::string& account = jobs.front()->account;
  std::vector<std::string> references;
  for (const Job* job : jobs) references.push_back(job->subject);
  ABSL_ASSIGN_OR_RETURN(const auto owners, FindByReference(session, account, references));
  std::vector<OwnedId> payments;
  for (const auto& [reference, owner] : owners) payments.push_back(owner.payment);
  ABSL_ASSIGN_OR_RETURN(Observations observations,
                        Observations::Lock(session, processing_, payments));
  // A page's URL is its attempt's first word, so the lease that finds it is later, and has made the
  // page's id durable.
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
          is_early, observations.Observe(owners.at(one.reference).payment,
                                         ObservationOf(one, owners.at(one.reference).attempt_id)));
    } else if (one.delay <= absl::ZeroDuration()) {
      // An attempt has its row before it is sent, so our id for it is known or never will be.
      is_early =
          !one.reference.starts_with("pay_") &&
          (*std::ranges::find(jobs, one.reference, &Job::subject))->tries < kMostTriesForNobody;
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
    if (delay > absl::ZeroDuration()) {
      job->RunAgainIn(delay);
    } else {
      job->Fail("a word has come early", Backoff(job->tries, terms().longest_backoff));
    }
  }
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  ABSL_RETURN_IF_ERROR(MarkApplied(session, account, applied));
  return observations.Write(session);
}

}  // namespace oncepay
