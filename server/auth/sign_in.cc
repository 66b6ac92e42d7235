#include "auth/sign_in.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "auth/jwt.h"
#include "auth/staff.h"
#include "base/errors.h"
#include "http/url.h"

namespace oncepay {
namespace {

absl::StatusOr<Identity> ActingFor(const std::string& user, Identity person) {
  if (user.empty()) {
    if (person.users.size() == 1) person.user = person.users.front();
    return person;
  }
  if (std::ranges::count(person.users, user) == 0)
    return CallerError(absl::StatusCode::kPermissionDenied, "USER_NOT_ALLOWED",
                       "You may not act for that user.");
  person.user = user;
  return person;
}

}  // namespace

SignIn::SignIn(SignInOptions options, Pool& pool, std::unique_ptr<Authenticator> others,
               bool shares_issuer)
    : options_(std::move(options)),
      others_(std::move(others)),
      shares_issuer_(shares_issuer),
      staff_(pool, FindStaff,
             InvalidCredential("Your address is not among the staff. An operator can add it with "
                               "`oncepayd staff add`.")),
      tokens_(NewJwtAuthenticator({.issuer = options_.issuer,
                                   .audience = options_.client_id,
                                   .user_claim = "email",
                                   .discover = [this] { return Discover(); }})
                  .value()) {}

void SignIn::Authenticate(const Credentials& credentials, Reply<Identity> reply) {
  const std::string_view token = BearerToken(credentials.headers).value_or("");
  if (!token.starts_with("ey") ||
      !ClaimsToBe(std::string(token), options_.issuer, shares_issuer_ ? options_.client_id : ""))
    return others_->Authenticate(credentials, std::move(reply));
  const absl::StatusOr<std::string_view> named = SingleHeader(credentials.headers, "oncepay-user");
  if (ReasonOf(named.status()) == "CREDENTIAL_INVALID") return reply(named.status());
  Reply<Identity> choose = [user = PercentDecode(named.value_or("")),
                            reply = std::move(reply)](absl::StatusOr<Identity> person) mutable {
    reply(person.ok() ? ActingFor(user, *std::move(person)) : person.status());
  };
  tokens_->Authenticate(credentials, [this, choose = std::move(choose)](
                                         const absl::StatusOr<Identity>& holder) mutable {
    holder.ok() ? staff_.LookUp(absl::AsciiStrToLower(holder->user), std::move(choose))
                : choose(holder.status());
  });
}

IssuerEndpoints SignIn::endpoints() const {
  const absl::MutexLock lock(mutex_);
  return endpoints_;
}

absl::StatusOr<std::string> SignIn::Discover() try {
  ABSL_ASSIGN_OR_RETURN(const std::string text,
                        FetchDocument(absl::StrCat(absl::StripSuffix(options_.issuer, "/"),
                                                   "/.well-known/openid-configuration")));
  const auto document = nlohmann::json::parse(text);
  if (const std::string issuer = document.at("issuer"); issuer != options_.issuer)
    return absl::InvalidArgumentError("--console-issuer must be written as the issuer does: " +
                                      issuer);
  const IssuerEndpoints found{document.at("authorization_endpoint"), document.at("token_endpoint")};
  std::string keys = document.at("jwks_uri");
  // They go into the console's content security policy.
  const auto is_fit = [](const std::string& url) {
    return IsProtectedUrl(url) && std::ranges::all_of(url, absl::ascii_isgraph) &&
           url.find_first_of(";,'") == std::string::npos;
  };
  if (!is_fit(found.authorization) || !is_fit(found.token) || !is_fit(keys))
    return absl::InvalidArgumentError("the issuer's endpoints must be plain https URLs");
  const absl::MutexLock lock(mutex_);
  endpoints_ = found;
  return keys;
} catch (const nlohmann::json::exception&) {
  return absl::InvalidArgumentError(
      "--console-issuer does not describe itself as OpenID Connect says");
}

}  // namespace oncepay
