#include "auth/allow_list.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncepay {
namespace {

class AllowList final : public Authenticator {
 public:
  AllowList(std::vector<std::string> users, std::unique_ptr<Authenticator> inner)
      : users_(std::move(users)), inner_(std::move(inner)) {}

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    inner_->Authenticate(credentials, [this, reply = std::move(reply)](
                                          absl::StatusOr<Identity> who) mutable {
      if (!who.ok() || who->user.empty() || IsListed(who->user)) return reply(std::move(who));
      reply(InvalidCredential(absl::StrCat(who->user, " is not in the server's --allowed-users.")));
    });
  }

 private:
  bool IsListed(std::string_view user) const {
    return std::ranges::any_of(users_, [&](std::string_view entry) {
      return absl::ConsumeSuffix(&entry, "*") ? user.starts_with(entry) : user == entry;
    });
  }

  const std::vector<std::string> users_;
  const std::unique_ptr<Authenticator> inner_;
};

}  // namespace

std::unique_ptr<Authenticator> AllowOnly(std::vector<std::string> users,
                                         std::unique_ptr<Authenticator> inner) {
  return std::make_unique<AllowList>(std::move(users), std::move(inner));
}

}  // namespace oncepay
