#include "auth/authenticator.h"

#include <utf8_validity.h>

#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"

namespace oncepay {

absl::Status MissingCredential(std::string_view message) {
  return CallerError(absl::StatusCode::kUnauthenticated, "CREDENTIAL_MISSING", message);
}

absl::Status InvalidCredential(std::string_view message) {
  return CallerError(absl::StatusCode::kUnauthenticated, "CREDENTIAL_INVALID", message);
}

absl::StatusOr<std::string_view> SingleHeader(const Headers& headers, std::string_view name) {
  std::optional<std::string_view> found;
  for (const auto& [header, value] : headers) {
    if (header != name) continue;
    if (found) return InvalidCredential(absl::StrCat("Send the header ", name, " only once."));
    found = absl::StripAsciiWhitespace(value);
  }
  if (!found)
    return MissingCredential(absl::StrCat(
        "Send your credential in the header (in gRPC, the metadata entry) ", name, "."));
  return *found;
}

absl::StatusOr<std::string_view> BearerToken(const Headers& headers) {
  constexpr std::string_view kScheme = "Bearer ";
  ABSL_ASSIGN_OR_RETURN(const std::string_view value, SingleHeader(headers, "authorization"));
  if (!absl::StartsWithIgnoreCase(value, kScheme))
    return InvalidCredential(
        "The authorization entry must be `Bearer` followed by your credential.");
  return absl::StripAsciiWhitespace(value.substr(kScheme.size()));
}

absl::StatusOr<Identity> UserNamed(std::string_view id) {
  id = absl::StripAsciiWhitespace(id);
  if (id.empty() || CountCharacters(id) > limits::kName || !utf8_range::IsStructurallyValid(id) ||
      std::ranges::any_of(id, absl::ascii_iscntrl)) {
    return InvalidCredential(absl::StrCat("A user id must be 1 to ", limits::kName,
                                          " characters of UTF-8, with no control character."));
  }
  return Identity{.user = std::string(id), .actor = {std::string(id)}};
}

}  // namespace oncepay
