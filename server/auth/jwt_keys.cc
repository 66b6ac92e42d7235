#include "auth/jwt_keys.h"

#include <jwt-cpp/traits/nlohmann-json/defaults.h>

#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "http/client.h"

namespace oncepay {
namespace {

using Verifier = decltype(jwt::verify());

constexpr int kLeastRsaBits = 2048;
constexpr double kClockSkewSeconds = 30;

absl::StatusOr<std::string> ReadDocument(const JwtOptions& options) {
  if (options.discover) {
    ABSL_ASSIGN_OR_RETURN(const std::string url, options.discover());
    return FetchDocument(url);
  }
  return absl::StrContains(options.jwks, "://") ? FetchDocument(options.jwks, options.jwks_ca)
                                                : ReadTextFile(options.jwks);
}

absl::Status CheckIdToken(const nlohmann::json& claims, const std::string& client) {
  if (claims.value("azp", client) != client ||
      (claims["aud"].size() > 1 && !claims.contains("azp")))
    return InvalidCredential("The token was issued to another client.");
  // Some issuers write it as a string.
  if (const nlohmann::json verified = claims.value("email_verified", nlohmann::json());
      verified != true && verified != "true")
    return InvalidCredential("The issuer has not verified the token's address.");
  return absl::OkStatus();
}

// The key decides the algorithm, never the token. False if it is no usable key for signatures.
bool AllowAlgorithms(const nlohmann::json& key, Verifier& verifier) try {
  bool allowed = false;
  namespace algorithm = jwt::algorithm;
  const auto field = [&](const char* name) { return key.value(name, ""); };
  const auto allow = [&](const auto& candidate) {
    if (key.value("alg", candidate.name()) != candidate.name()) return;
    verifier.allow_algorithm(candidate);
    allowed = true;
  };
  // The second is SPIFFE's name for it.
  if (key.value("use", "sig") != "sig" && field("use") != "jwt-svid") return false;
  if (key.contains("kid") && !key["kid"].is_string()) return false;
  if (field("kty") == "RSA") {
    const std::string pem =
        jwt::helper::create_public_key_from_rsa_components(field("n"), field("e"));
    if (EVP_PKEY_get_bits(jwt::helper::load_public_key_from_string(pem).get()) < kLeastRsaBits)
      return false;
    allow(algorithm::rs256(pem));
    allow(algorithm::rs384(pem));
    allow(algorithm::rs512(pem));
    allow(algorithm::ps256(pem));
    return allowed;
  }
  if (field("kty") != "EC" || (field("crv") != "P-256" && field("crv") != "P-384")) return false;
  const std::string pem =
      jwt::helper::create_public_key_from_ec_components(field("crv"), field("x"), field("y"));
  field("crv") == "P-256" ? allow(algorithm::es256(pem)) : allow(algorithm::es384(pem));
  return allowed;
} catch (const std::exception&) {
  return false;
}

// The library counts in nanoseconds, which wrap around after the year 2262.
void CheckDate(const jwt::verify_ops::verify_context<jwt::traits::nlohmann_json>& context,
               std::error_code& error) {
  if (!context.jwt.has_payload_claim(context.claim_key)) return;
  const double ahead = context.jwt.get_payload_claim(context.claim_key).to_json().get<double>() -
                       absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch());
  if ((context.claim_key == "exp" ? -ahead : ahead) > kClockSkewSeconds)
    error = jwt::error::token_verification_error::token_expired;
}

// Issuers write them as one string or as a list. A token that names none may do nothing.
Scopes ScopesIn(const nlohmann::json& claim) {
  if (claim.is_string()) return Scopes::Named(claim.get<std::string>());
  return Scopes::Named(absl::StrJoin(claim.get<std::vector<std::string>>(), " "));
}

class KeySet final : public JwtKeys {
 public:
  KeySet(const nlohmann::json& document, const JwtOptions& options)
      : user_claim_(options.user_claim),
        scope_claim_(options.scope_claim),
        client_(options.discover ? options.audience : "") {
    for (const nlohmann::json& key : document.at("keys")) {
      Verifier verifier = jwt::verify().with_issuer(options.issuer).with_audience(options.audience);
      for (const char* date : {"exp", "nbf", "iat"})
        verifier.with_claim(date, Verifier::verify_check_fn_t(CheckDate));
      if (AllowAlgorithms(key, verifier))
        verifiers_.emplace(key.value("kid", ""), std::move(verifier));
    }
  }

  bool empty() const override { return verifiers_.empty(); }

  absl::StatusOr<Identity> Verify(const std::string& token) const override try {
    const auto decoded = jwt::decode(token);
    // RFC 7515 forbids accepting a token with a critical extension that is not understood.
    if (decoded.has_header_claim("crit"))
      return InvalidCredential("The token has a crit header, and no extension is supported.");
    const auto [first, last] =
        !decoded.has_key_id() && verifiers_.size() == 1
            ? std::pair(verifiers_.begin(), verifiers_.end())
            : verifiers_.equal_range(decoded.has_key_id() ? decoded.get_key_id() : "");
    if (first == last) return absl::NotFoundError("unknown kid");
    std::error_code error;
    for (auto verifier = first; verifier != last; ++verifier) {
      verifier->second.verify(decoded, error);
      if (!error) break;
    }
    if (error)
      return InvalidCredential(absl::StrCat("The token was refused: ", error.message(), "."));
    if (!decoded.has_expires_at()) return InvalidCredential("The token must have an exp claim.");
    if (!decoded.has_payload_claim(user_claim_))
      return InvalidCredential(absl::StrCat("The token lacks the claim ", user_claim_, "."));
    ABSL_ASSIGN_OR_RETURN(Identity identity,
                          UserNamed(decoded.get_payload_claim(user_claim_).as_string()));
    if (!client_.empty()) {
      ABSL_RETURN_IF_ERROR(CheckIdToken(nlohmann::json::parse(decoded.get_payload()), client_));
    }
    if (const auto subject = UserNamed(decoded.has_subject() ? decoded.get_subject() : "");
        subject.ok())
      identity.actor = subject->actor;
    if (scope_claim_.empty()) return identity;
    identity.scopes = decoded.has_payload_claim(scope_claim_)
                          ? ScopesIn(decoded.get_payload_claim(scope_claim_).to_json())
                          : Scopes::Named("");
    return identity;
  } catch (const std::exception&) {
    return InvalidCredential("The token is not a well-formed JWT.");
  }

 private:
  const std::string user_claim_;
  const std::string scope_claim_;
  // Set for ID tokens.
  const std::string client_;
  std::multimap<std::string, Verifier> verifiers_;  // By kid.
};

}  // namespace

bool ClaimsToBe(const std::string& token, const std::string& issuer,
                const std::string& audience) try {
  const auto decoded = jwt::decode(token);
  return decoded.get_issuer() == issuer &&
         (audience.empty() || decoded.get_audience().contains(audience));
} catch (const std::exception&) {
  return false;
}

absl::StatusOr<std::string> FetchDocument(const std::string& url, const std::string& ca_file) {
  ABSL_ASSIGN_OR_RETURN(
      HttpResponse response,
      Fetch({.url = url, .deadline = absl::Now() + absl::Seconds(2), .ca_file = ca_file}));
  if (response.status != 200)
    return absl::UnavailableError(absl::StrCat("the server answered ", response.status));
  return std::move(response.body);
}

absl::StatusOr<std::shared_ptr<const JwtKeys>> JwtKeys::Load(const JwtOptions& options) try {
  ABSL_ASSIGN_OR_RETURN(const std::string document, ReadDocument(options));
  return std::make_shared<const KeySet>(nlohmann::json::parse(document), options);
} catch (const std::exception&) {
  return absl::InvalidArgumentError("it is not a JSON Web Key Set");
}

}  // namespace oncepay
