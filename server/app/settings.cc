#include "app/settings.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "http/trust.h"
#include "http/url.h"
#include "oncepay/currency.h"

namespace oncepay {

std::vector<std::string> ListIn(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
}

absl::StatusOr<ProcessorCredentials> ReadStripeFiles(const Settings& settings) {
  ProcessorCredentials stripe = settings.stripe;
  if (!settings.stripe_api_key_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(stripe.api_key, ReadTextFile(settings.stripe_api_key_file));
  }
  if (!settings.stripe_webhook_secret_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::string text,
                          ReadTextFile(settings.stripe_webhook_secret_file));
    stripe.webhook_secrets = ListIn(text);
  }
  return stripe;
}

absl::Status Check(const Settings& settings) {
  const TransportOptions& transport = settings.transport;
  const JwtOptions& jwt = settings.jwt;
  const ProcessorCredentials& stripe = settings.stripe;
  const bool believes_headers =
      settings.auth == Auth::kTrustedHeader || settings.auth == Auth::kXfcc;
  const std::string currency = settings.default_currency.value_or("");
  const std::optional<Url> public_url = Url::Parse(settings.public_url);
  const std::initializer_list<std::pair<bool, std::string_view>> faults = {
      {believes_headers && !transport.listen.IsLoopback() && !settings.behind_proxy,
       "with this --auth, anybody who reaches --listen can claim to be any user; listen on "
       "loopback, or pass --behind-proxy if only your proxy can reach it"},
      {believes_headers && settings.http_listen && !settings.http_listen->IsLoopback() &&
           !settings.behind_proxy,
       "with this --auth, anybody who reaches --http-listen can claim to be any user; listen on "
       "loopback, or pass --behind-proxy if only your proxy can reach it"},
      {!settings.public_url.empty() &&
           (!public_url || !public_url->scheme.starts_with("http") || public_url->has_credentials ||
            settings.public_url.find_first_of("?#\"\\") != std::string::npos),
       "--public-url must be a URL such as https://pay.example, with no query"},
      {std::ranges::any_of(settings.webhooks.signing_keys,
                           [](const std::string& key) { return CountCharacters(key) < 32; }),
       "--webhook-signing-key must have 32 characters or more; `openssl rand -hex 32` makes one"},
      {settings.user_header.empty(), "--user-header must not be empty"},
      {transport.tls.cert.empty() != transport.tls.key.empty(),
       "--tls-cert and --tls-key go together"},
      {transport.tls.cert.empty() && !transport.tls.client_ca.empty(),
       "--tls-client-ca needs --tls-cert and --tls-key"},
      {settings.auth == Auth::kMtls && transport.tls.client_ca.empty(),
       "--auth mtls needs --tls-cert, --tls-key and --tls-client-ca"},
      {settings.auth == Auth::kJwt &&
           (jwt.jwks.empty() || jwt.issuer.empty() || jwt.audience.empty()),
       "--auth jwt needs --jwt-jwks, --jwt-issuer and --jwt-audience"},
      {jwt.jwks.find("://") != std::string::npos && !IsProtectedUrl(jwt.jwks),
       "--jwt-jwks must be a file, an https URL, or an http URL on loopback"},
      {!currency.empty() && !DecimalsOf(currency),
       "--default-currency must be an active ISO 4217 code, or empty"},
      {settings.processor == ProcessorKind::kStripe && stripe.api_key.empty(),
       "--processor stripe needs --stripe-api-key or --stripe-api-key-file"},
      {!IsPrintableAscii(stripe.api_key), "the Stripe API key must be one line of ASCII"},
      {!std::ranges::all_of(stripe.webhook_secrets,
                            [](const std::string& secret) { return secret.starts_with("whsec_"); }),
       "a --stripe-webhook-secret starts with whsec_"},
      {!IsProtectedUrl(stripe.url),
       "--stripe-url must be an https URL, or an http URL on loopback"},
  };
  for (const auto& [is_fault, message] : faults) {
    if (is_fault) return absl::InvalidArgumentError(message);
  }
  return CheckCaFile("--webhook-ca", settings.webhooks.ca_file);
}

}  // namespace oncepay
