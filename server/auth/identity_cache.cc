#include "auth/identity_cache.h"

#include "base/errors.h"

namespace oncepay {
namespace {

constexpr absl::Duration kTrustFor = absl::Seconds(3);
// A credential in steady use is checked again in the background, so its calls never wait.
constexpr absl::Duration kCheckAfter = absl::Seconds(1);
// A call may wait for the check before its own too, and both must fit in limits::kDatabaseWait.
constexpr absl::Duration kCheckTimeout = absl::Seconds(2);

}  // namespace

IdentityCache::IdentityCache(Pool& pool, Find find, absl::Status refusal)
    : pool_(pool),
      find_(std::move(find)),
      refusal_(std::move(refusal)),
      thread_(kTrustFor, [this] { CheckWanted(); }) {}

void IdentityCache::LookUp(const std::string& name, Reply<Identity> reply) {
  const absl::Time now = absl::Now();
  absl::ReleasableMutexLock lock(mutex_);
  const auto known = known_.find(name);
  if (known == known_.end() || absl::AbsDuration(now - known->second.checked) >= kTrustFor) {
    if (known == known_.end() && ++unproven_calls_ > limits::kUnprovenCalls) {
      lock.Release();
      return reply(Overloaded());
    }
    wanted_[name].push_back(std::move(reply));
    return thread_.Wake();
  }
  if (now - known->second.checked > kCheckAfter && !std::exchange(known->second.is_wanted, true)) {
    wanted_.try_emplace(name);
    thread_.Wake();
  }
  Identity identity = known->second.identity;
  lock.Release();
  reply(std::move(identity));
}

void IdentityCache::CheckWanted() {
  const absl::Time now = absl::Now();
  decltype(wanted_) wanted;
  {
    const absl::MutexLock lock(mutex_);
    wanted.swap(wanted_);
    unproven_calls_ = 0;
  }
  if (wanted.empty()) return;
  std::vector<std::string> names;
  for (const auto& [name, replies] : wanted) names.push_back(name);
  Identities valid;
  const absl::Status status = pool_.Insist(
      now + kCheckTimeout, [&](Session& session) { return find_(session, names, valid); });
  if (status.ok()) {
    const absl::MutexLock lock(mutex_);
    for (const std::string& name : names) known_.erase(name);
    for (const auto& [name, identity] : valid) known_[name] = {identity, now};
  }
  for (auto& [name, replies] : wanted) {
    absl::StatusOr<Identity> identity = status.ok() ? refusal_ : status;
    if (const auto found = valid.find(name); found != valid.end()) identity = found->second;
    for (Reply<Identity>& reply : replies) reply(identity);
  }
}

}  // namespace oncepay
