#pragma once

#include "auth/identity_cache.h"
#include "auth/jwt_keys.h"

namespace oncepay {

struct SignInOptions {
  // Empty: nobody signs in.
  std::string issuer;
  std::string client_id;
};

// Where a browser signs in. Both are empty until the issuer has been reached.
struct IssuerEndpoints {
  std::string authorization;
  std::string token;
};

// Takes `authorization: Bearer ID_TOKEN` from the staff, who name the user that they act for in
// `oncepay-user`. Any other credential goes to `others`.
class SignIn final : public Authenticator {
 public:
  // With `shares_issuer`, that issuer's tokens for another audience are for `others` to judge.
  SignIn(SignInOptions options, Pool& pool, std::unique_ptr<Authenticator> others,
         bool shares_issuer);

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override;
  IssuerEndpoints endpoints() const;

 private:
  absl::StatusOr<std::string> Discover();

  const SignInOptions options_;
  const std::unique_ptr<Authenticator> others_;
  const bool shares_issuer_;
  mutable absl::Mutex mutex_;
  IssuerEndpoints endpoints_ ABSL_GUARDED_BY(mutex_);
  IdentityCache staff_;
  const std::unique_ptr<Authenticator> tokens_;
};

}  // namespace oncepay
