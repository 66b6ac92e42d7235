// The short ways on Citus, where one statement over many users would visit every shard. Each sends
// a worker its own users' rows, and does only what meets no obstacle. The rest takes the usual way.
#pragma once

#include <functional>

#include "payments/creator.h"
#include "payments/rows.h"

namespace oncepay {

// Commits the creates whose key and reference are free. Every other call is left as Again.
absl::StatusOr<Verdicts> CreateOnCitus(Session& session, absl::Duration ttl,
                                       const std::vector<CreateCall*>& batch, bool bulk);

// A payment's own transition, not a refund's, which a call or the end of an operation asks for.
struct Proposal {
  OwnedId payment;
  std::function<absl::StatusOr<Transition>(const pb::Payment&)> decide;
  const Request* call = nullptr;
  std::string closed_operation;
  int64_t closed_lease = 0;
  std::string_view closed_kind;
};
// Commits the transitions whose payment nothing else touches meanwhile. Every other is left as
// Again.
absl::StatusOr<Verdicts> TakeStepsOnCitus(Session& session, absl::Duration ttl,
                                          const std::vector<Proposal>& proposals);

// Adds what `commit(calls)` makes of the calls that a short way has left.
template <typename Call, typename Commit>
absl::StatusOr<Verdicts> CommitTheRest(const std::vector<Call*>& batch,
                                       absl::StatusOr<Verdicts> verdicts, Commit commit) {
  ABSL_RETURN_IF_ERROR(verdicts.status());
  std::vector<Call*> rest;
  for (size_t i = 0; i < batch.size(); ++i) {
    if (std::holds_alternative<Again>((*verdicts)[i])) rest.push_back(batch[i]);
  }
  if (rest.empty()) return verdicts;
  absl::StatusOr<Verdicts> judged = commit(rest);
  if (!judged.ok()) {
    if (rest.size() == batch.size()) return judged;
    // As an error, it would have the calls that have just committed tried again.
    judged = Verdicts(rest.size(), absl::IsUnavailable(judged.status()) ? Verdict(judged.status())
                                                                        : Verdict(Blocked{}));
  }
  for (auto next = judged->begin(); Verdict& verdict : *verdicts) {
    if (std::holds_alternative<Again>(verdict)) verdict = std::move(*next++);
  }
  return verdicts;
}

}  // namespace oncepay
