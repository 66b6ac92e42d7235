#include "accounts/client.h"

namespace oncepay {
namespace {

std::optional<RateLimits> RateOf(const AccountClient::Options& options) {
  std::optional<RateLimits> rate = options.adapter.DocumentedRate(options.credentials);
  if (rate && options.rate)
    rate->in_all = rate->for_an_endpoint = static_cast<double>(*options.rate);
  return rate;
}

}  // namespace

AccountClient::AccountClient(Options options, Shared& shared)
    : options_(std::move(options)),
      shared_(shared),
      rate_(RateOf(options_)),
      throttle_(rate_.value_or(RateLimits{1, 1})),
      credentials_(options_.credentials) {}

Context AccountClient::NewContext(absl::Time deadline, std::string resource_id,
                                  Throttle::Rank rank) {
  const absl::ReaderMutexLock lock(shared_.mutex);
  return {credentials(),
          shared_.http,
          throttle_,
          rank,
          deadline,
          health_,
          shared_.public_url,
          shared_.action_timeout,
          std::move(resource_id)};
}

KeyQuestions AccountClient::Questions(const ProcessorCredentials& credentials,
                                      absl::Duration timeout) const {
  KeyQuestions questions{name(), options_.processor, adapter().IsLive(credentials)};
  if (!adapter().abilities().can_identify) return questions;
  // They are too few for the rate, and a refusal says nothing of the key in use.
  const auto ask = [this, credentials, timeout](auto method, const auto&... arguments) {
    Throttle throttle({1, 1});
    Health health;
    const Context context{credentials,           shared_.http,          throttle,
                          Throttle::Rank::kRead, absl::Now() + timeout, health};
    return BlockOn((adapter().*method)(context, arguments...));
  };
  questions.read_identity = [ask] { return ask(&Adapter::ReadIdentity); };
  questions.knows_payment = [ask](const std::string& reference) {
    return ask(&Adapter::Knows, reference);
  };
  return questions;
}

ProcessorCredentials AccountClient::credentials() const {
  const absl::MutexLock lock(mutex_);
  return credentials_;
}

void AccountClient::SetCredentials(ProcessorCredentials credentials) {
  const absl::MutexLock lock(mutex_);
  credentials_ = std::move(credentials);
}

std::string AccountClient::proven_id() const {
  const absl::MutexLock lock(mutex_);
  return proven_id_;
}

void AccountClient::SetProvenId(std::string id) {
  const absl::MutexLock lock(mutex_);
  is_proven_ = !id.empty();
  proven_id_ = std::move(id);
}

}  // namespace oncepay
