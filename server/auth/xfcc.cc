#include "auth/xfcc.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace oncepay {
namespace {

// Nothing unless quotes enclose the whole value or are absent. A caller's unclosed quote would
// otherwise swallow the start of the proxy's element.
std::optional<std::string> ConsumeValue(std::string_view& text) {
  std::string value;
  if (absl::ConsumePrefix(&text, "\"")) {
    while (!absl::ConsumePrefix(&text, "\"")) {
      if (text.size() > 1 && text.front() == '\\') text.remove_prefix(1);
      if (text.empty()) return std::nullopt;
      value += text.front();
      text.remove_prefix(1);
    }
  } else {
    value = text.substr(0, text.find_first_of(",;\""));
    text.remove_prefix(value.size());
  }
  if (!text.empty() && text.front() != ',' && text.front() != ';') return std::nullopt;
  return value;
}

class XfccAuthenticator final : public Authenticator {
  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const auto header = SingleHeader(credentials.headers, "x-forwarded-client-cert");
    reply(header.ok() ? UserFromXfcc(*header) : header.status());
  }
};

}  // namespace

absl::StatusOr<Identity> UserFromXfcc(std::string_view header) {
  std::vector<std::string> uris;
  do {
    if (absl::ConsumePrefix(&header, ",")) uris.clear();
    absl::ConsumePrefix(&header, ";");
    const std::string_view name = header.substr(0, header.find_first_of("=,;\""));
    header.remove_prefix(name.size());
    const auto value = absl::ConsumePrefix(&header, "=") ? ConsumeValue(header) : std::nullopt;
    if (!value) return InvalidCredential("x-forwarded-client-cert is malformed.");
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), "URI")) uris.push_back(*value);
  } while (!header.empty());
  if (uris.size() != 1)
    return InvalidCredential(
        "The last element of x-forwarded-client-cert must have exactly one URI.");
  return UserNamed(uris.front());
}

std::unique_ptr<Authenticator> NewXfccAuthenticator() {
  return std::make_unique<XfccAuthenticator>();
}

}  // namespace oncepay
