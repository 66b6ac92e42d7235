#include "app/settings.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_split.h"
#include "app/processors.h"
#include "base/errors.h"
#include "base/text.h"
#include "http/trust.h"
#include "http/url.h"
#include "oncepay/currency.h"

namespace oncepay {

std::vector<std::string> ListIn(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
}

absl::StatusOr<ProcessorCredentials> ProcessorFlags::Read() const {
  ProcessorCredentials now = credentials;
  if (!api_key_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(now.api_key, ReadTextFile(api_key_file));
  }
  if (!report_key_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(now.report_key, ReadTextFile(report_key_file));
  }
  if (!webhook_secrets_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(webhook_secrets_file));
    now.webhook_secrets = ListIn(text);
  }
  return now;
}

absl::Status Check(const Settings& settings) {
  const TransportOptions& transport = settings.transport;
  const JwtOptions& jwt = settings.jwt;

  const bool believes_headers =
      settings.auth == Auth::kTrustedHeader || settings.auth == Auth::kXfcc;
  const std::string currency = settings.default_currency.value_or("");
  const std::optional<Url> public_url = Url::Parse(settings.public_url);
  ABSL_RETURN_IF_ERROR(RefuseFirst({
      {believes_headers && !transport.listen.IsLoopback() && !settings.behind_proxy,
       "with this --auth, anybody who reaches --listen can claim to be any user; listen on "
       "loopback, or pass --behind-proxy if only your proxy can reach it"},
      {believes_headers && settings.http_listen && !settings.http_listen->IsLoopback() &&
           !settings.behind_proxy,
       "with this --auth, anybody who reaches --http-listen can claim to be any user; listen on "
       "loopback, or pass --behind-proxy if only your proxy can reach it"},
      {!settings.public_url.empty() &&
           (!public_url || !public_url->scheme.starts_with("http") || public_url->has_credentials ||
            settings.public_url.find_first_of("?#\"\\<> ") != std::string::npos),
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
      {settings.sign_in.issuer.empty() != settings.sign_in.client_id.empty(),
       "--console-issuer and --console-client-id go together"},
      {!settings.sign_in.issuer.empty() && !IsProtectedUrl(settings.sign_in.issuer),
       "--console-issuer must be an https URL, or an http URL on loopback"},
      {settings.auth == Auth::kJwt && jwt.issuer == settings.sign_in.issuer &&
           !jwt.issuer.empty() && jwt.audience == settings.sign_in.client_id,
       "--console-client-id must differ from --jwt-audience, or the staff could not be told from "
       "callers"},
      {!currency.empty() && !DecimalsOf(currency),
       "--default-currency must be an active ISO 4217 code, or empty"},
      {std::ranges::any_of(settings.secrets_keys,
                           [](const std::string& key) { return CountCharacters(key) < 32; }),
       "--secrets-key must have 32 characters or more; `openssl rand -hex 32` makes one"},
  }));
  ABSL_RETURN_IF_ERROR(CheckProcessorFlags(settings));
  return CheckCaFile("--webhook-ca", settings.webhooks.ca_file);
}

}  // namespace oncepay
