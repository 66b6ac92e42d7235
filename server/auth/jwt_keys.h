#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "auth/authenticator.h"

namespace oncepay {

struct JwtOptions {
  // A file or a URL.
  std::string jwks;
  // A PEM file to trust for that URL, instead of the system's roots.
  std::string jwks_ca;
  std::string issuer;
  std::string audience;
  std::string user_claim = "sub";
  // Empty: every token has every scope.
  std::string scope_claim;
  // For OpenID Connect: it gives the URL of the keys in place of `jwks`. Tokens must then be ID
  // tokens for `audience`, and their user is their verified address.
  std::function<absl::StatusOr<std::string>()> discover;
};

// The signing keys of one JWKS document. Immutable.
class JwtKeys {
 public:
  // Blocks for up to 2 s. Takes P-256, P-384 and strong RSA keys, and skips the rest.
  static absl::StatusOr<std::shared_ptr<const JwtKeys>> Load(const JwtOptions& options);
  virtual ~JwtKeys() = default;

  virtual bool empty() const = 0;
  // The token's user. NOT_FOUND if it names a key that is not here.
  virtual absl::StatusOr<Identity> Verify(const std::string& token) const = 0;
};

// Whether a token says that it is from that issuer and, unless that is empty, for that audience.
// Nothing is verified.
bool ClaimsToBe(const std::string& token, const std::string& issuer, const std::string& audience);
// Blocks for up to 2 s.
absl::StatusOr<std::string> FetchDocument(const std::string& url, const std::string& ca_file = "");

}  // namespace oncepay
