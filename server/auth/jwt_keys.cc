#include "auth/jwt_keys.h"

#include <jwt-cpp/traits/nlohmann-json/defaults.h>

#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "auth/authenticator.h"
#include "base/text.h"
#include "http/client.h"

namespace oncepay {
namespace {

using Verifier = decltype(jwt::verify());

absl::StatusOr<std::string> ReadDocument(const std::string& source) {
  if (!absl::StrContains(source, "://")) return ReadTextFile(source);
  ABSL_ASSIGN_OR_RETURN(HttpResponse response,
                        Fetch({.url = source, .deadline = absl::Now() + absl::Seconds(2)}));
  if (response.status != 200)
    return absl::UnavailableError(absl::StrCat("the server answered ", response.status));
  return std::move(response.body);
}

// The key decides the algorithm, never the token. False if it is not a key for signatures.
bool AllowAlgorithms(const nlohmann::json& key, Verifier& verifier) {
  namespace algorithm = jwt::algorithm;
  const auto field = [&](const char* name) { return key.value(name, ""); };
  const auto allow = [&](const auto& candidate) {
    if (key.value("alg", candidate.name()) == candidate.name()) verifier.allow_algorithm(candidate);
  };
  if (key.value("use", "sig") != "sig") return false;
  if (field("kty") == "RSA") {
    const std::string pem =
        jwt::helper::create_public_key_from_rsa_components(field("n"), field("e"));
    allow(algorithm::rs256(pem));
    allow(algorithm::rs384(pem));
    allow(algorithm::rs512(pem));
    allow(algorithm::ps256(pem));
    return true;
  }
  if (field("kty") != "EC" || (field("crv") != "P-256" && field("crv") != "P-384")) return false;
  const std::string pem =
      jwt::helper::create_public_key_from_ec_components(field("crv"), field("x"), field("y"));
  field("crv") == "P-256" ? allow(algorithm::es256(pem)) : allow(algorithm::es384(pem));
  return true;
}

class KeySet final : public JwtKeys {
 public:
  KeySet(const nlohmann::json& document, const JwtOptions& options)
      : user_claim_(options.user_claim) {
    for (const nlohmann::json& key : document.at("keys")) {
      Verifier verifier =
          jwt::verify().with_issuer(options.issuer).with_audience(options.audience).leeway(30);
      if (AllowAlgorithms(key, verifier))
        verifiers_.emplace(key.value("kid", ""), std::move(verifier));
    }
  }

  bool empty() const { return verifiers_.empty(); }

  absl::StatusOr<std::string> Verify(const std::string& token) const override try {
    const auto decoded = jwt::decode(token);
    const auto verifier = !decoded.has_key_id() && verifiers_.size() == 1
                              ? verifiers_.begin()
                              : verifiers_.find(decoded.has_key_id() ? decoded.get_key_id() : "");
    if (verifier == verifiers_.end()) return absl::NotFoundError("unknown kid");
    std::error_code error;
    verifier->second.verify(decoded, error);
    if (error)
      return InvalidCredential(absl::StrCat("The token was refused: ", error.message(), "."));
    if (!decoded.has_expires_at()) return InvalidCredential("The token must have an exp claim.");
    if (!decoded.has_payload_claim(user_claim_))
      return InvalidCredential(absl::StrCat("The token lacks the claim ", user_claim_, "."));
    return ToUserId(decoded.get_payload_claim(user_claim_).as_string());
  } catch (const std::exception&) {
    return InvalidCredential("The token is not a well-formed JWT.");
  }

 private:
  const std::string user_claim_;
  std::map<std::string, Verifier> verifiers_;  // By kid.
};

}  // namespace

absl::StatusOr<std::shared_ptr<const JwtKeys>> JwtKeys::Load(const JwtOptions& options) try {
  ABSL_ASSIGN_OR_RETURN(const std::string document, ReadDocument(options.jwks));
  auto keys = std::make_shared<const KeySet>(nlohmann::json::parse(document), options);
  if (keys->empty()) return absl::InvalidArgumentError("it has no RSA, P-256 or P-384 signing key");
  return keys;
} catch (const std::exception&) {
  return absl::InvalidArgumentError("it is not a JSON Web Key Set");
}

}  // namespace oncepay
