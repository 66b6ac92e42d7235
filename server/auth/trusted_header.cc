#include "auth/trusted_header.h"

#include "absl/strings/match.h"

namespace oncepay {
namespace {

class TrustedHeaderAuthenticator final : public Authenticator {
 public:
  explicit TrustedHeaderAuthenticator(std::string name) : name_(std::move(name)) {}

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const absl::StatusOr<std::string_view> user = SingleHeader(credentials.headers, name_);
    if (!user.ok()) return reply(user.status());
    if (absl::StrContains(*user, ','))
      return reply(InvalidCredential(
          "The user id must not contain a comma, since proxies join repeated headers with one."));
    reply(UserNamed(*user));
  }

 private:
  const std::string name_;
};

}  // namespace

std::unique_ptr<Authenticator> NewTrustedHeaderAuthenticator(std::string name) {
  return std::make_unique<TrustedHeaderAuthenticator>(std::move(name));
}

}  // namespace oncepay
