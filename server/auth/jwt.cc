#include "auth/jwt.h"

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/periodic.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

// Fewer than admission allows, so that tokens with made-up key ids cannot fill the server.
constexpr size_t kMostWaiting = 1024;
constexpr std::string_view kNoKey =
    "the set has no signing key of P-256, P-384, or RSA with 2,048 bits or more";

class JwtAuthenticator final : public Authenticator {
 public:
  JwtAuthenticator(JwtOptions options, std::shared_ptr<const JwtKeys> keys)
      : options_(std::move(options)),
        keys_(std::move(keys)),
        thread_(absl::Minutes(1), [this] { Reload(); }) {}

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const absl::StatusOr<std::string_view> bearer = BearerToken(credentials.headers);
    if (!bearer.ok()) return reply(bearer.status());
    std::string token(*bearer);
    const std::shared_ptr<const JwtKeys> keys = Keys();
    absl::StatusOr<Identity> user =
        keys != nullptr ? keys->Verify(token) : absl::NotFoundError("no keys yet");
    if (!absl::IsNotFound(user.status())) return reply(std::move(user));
    absl::ReleasableMutexLock lock(mutex_);
    if (waiting_.size() >= kMostWaiting) {
      lock.Release();
      return reply(Overloaded());
    }
    waiting_.emplace_back(std::move(token), std::move(reply));
    thread_.Wake();
  }

 private:
  std::shared_ptr<const JwtKeys> Keys() {
    const absl::MutexLock lock(mutex_);
    return keys_;
  }

  void Reload() {
    absl::SleepFor(std::min(loaded_ + absl::Seconds(1) - absl::Now(), absl::Seconds(1)));
    loaded_ = absl::Now();
    decltype(waiting_) waiting;
    {
      const absl::MutexLock lock(mutex_);
      waiting.swap(waiting_);
    }
    const auto keys = JwtKeys::Load(options_);
    if (!keys.ok()) {
      // Nobody can sign in until the first success, so that is not left for a minute.
      if (Keys() == nullptr) thread_.Wake();
      if (loaded_ - warned_ > absl::Seconds(30)) {
        warned_ = loaded_;
        Log(Level::kWarning, "cannot read the JWT keys", {{"error", keys.status().message()}});
      }
      for (auto& [token, reply] : waiting) {
        reply(CallerError(absl::StatusCode::kUnavailable, "SIGNING_KEYS_UNAVAILABLE",
                          "The server cannot read the token's signing key. Send the call again."));
      }
      return;
    }
    // An issuer that withdraws all its keys means it.
    if ((*keys)->empty()) Log(Level::kWarning, "refusing every JWT", {{"cause", kNoKey}});
    {
      const absl::MutexLock lock(mutex_);
      keys_ = *keys;
    }
    for (auto& [token, reply] : waiting) {
      const absl::StatusOr<Identity> user = (*keys)->Verify(token);
      reply(absl::IsNotFound(user.status())
                ? InvalidCredential("The token is signed with an unknown key.")
                : user);
    }
  }

  const JwtOptions options_;
  absl::Time loaded_ = absl::Now();
  absl::Time warned_ = absl::InfinitePast();
  absl::Mutex mutex_;
  std::shared_ptr<const JwtKeys> keys_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::pair<std::string, Reply<Identity>>> waiting_ ABSL_GUARDED_BY(mutex_);
  Periodic thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Authenticator>> NewJwtAuthenticator(JwtOptions options) {
  auto keys = JwtKeys::Load(options);
  // Payments must not wait for the issuer of the console.
  if (options.discover)
    return std::make_unique<JwtAuthenticator>(std::move(options),
                                              std::move(keys).value_or(nullptr));
  if (keys.ok() && (*keys)->empty()) keys = absl::InvalidArgumentError(kNoKey);
  if (!keys.ok())
    return absl::InvalidArgumentError(
        absl::StrCat("cannot use --jwt-jwks: ", keys.status().message()));
  return std::make_unique<JwtAuthenticator>(std::move(options), *std::move(keys));
}

}  // namespace oncepay
