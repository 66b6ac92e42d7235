#include "idempotency/key.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"

namespace oncepay {
namespace {

constexpr std::string_view kFirstSent = "idempotency-first-sent";

absl::Status InvalidKey(std::string_view problem) {
  return CallerError(absl::StatusCode::kInvalidArgument, "IDEMPOTENCY_KEY_INVALID",
                     absl::StrCat("The idempotency key ", problem, "."));
}

std::string_view Unquote(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return text;
  return absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
}

absl::StatusOr<absl::Time> ParseFirstSent(std::string_view text) {
  absl::Time time;
  // RFC 3339 allows a space for the T, and `date --rfc-3339` writes one.
  const bool parsed = absl::ParseTime(absl::RFC3339_full, Unquote(text), &time, nullptr) ||
                      absl::ParseTime("%Y-%m-%d %H:%M:%E*S%Ez", Unquote(text), &time, nullptr);
  if (!parsed)
    return InvalidField(kFirstSent, "must be an RFC 3339 time such as 2026-01-31T09:30:00Z");
  ABSL_RETURN_IF_ERROR(CheckFirstSent(kFirstSent, time));
  return std::max(time, absl::UnixEpoch());
}

}  // namespace

absl::StatusOr<std::string> HashKey(std::string_view method, std::string_view key) {
  key = Unquote(key);
  if (key.empty()) return InvalidKey("is blank; send a unique value such as a UUID");
  if (!IsPrintableAscii(key)) return InvalidKey("must have only printable ASCII characters");
  if (key.size() > limits::kKey) {
    return InvalidKey(
        absl::StrCat("must have at most ", limits::kKey, " characters, not ", key.size()));
  }
  if (absl::StrContains(key, ',')) {
    return InvalidKey("must not contain a comma, since proxies join repeated headers with one");
  }
  return Sha256(absl::StrCat(method, std::string_view("\0", 1), key));
}

absl::StatusOr<std::optional<Key>> KeyFromHeaders(std::string_view method, const Headers& headers,
                                                  bool required) {
  std::optional<std::string> found;
  for (const auto& [name, value] : headers) {
    if (name == "idempotency-key" || name == "x-idempotency-key") {
      ABSL_ASSIGN_OR_RETURN(std::string hash, HashKey(method, value));
      if (found && found != hash)
        return InvalidKey("was sent more than once, with different values");
      found = std::move(hash);
    }
  }
  ABSL_ASSIGN_OR_RETURN(const absl::Time first_sent, FirstSentFromHeaders(headers));
  if (found) return Key{*std::move(found), first_sent};
  if (!required) return std::nullopt;
  return CallerError(absl::StatusCode::kInvalidArgument, "IDEMPOTENCY_KEY_MISSING",
                     "Send the header (in gRPC, the metadata entry) idempotency-key, with a unique "
                     "value such as a UUID.");
}

absl::StatusOr<absl::Time> FirstSentFromHeaders(const Headers& headers) {
  absl::Time first_sent = absl::InfiniteFuture();
  for (const auto& [name, value] : headers) {
    if (name != kFirstSent) continue;
    ABSL_ASSIGN_OR_RETURN(const absl::Time time, ParseFirstSent(value));
    first_sent = std::min(first_sent, time);
  }
  return first_sent;
}

absl::Status CheckFirstSent(std::string_view field, absl::Time first_sent) {
  if (first_sent <= absl::Now() + limits::kFirstSentAhead) return absl::OkStatus();
  return InvalidField(field,
                      absl::StrCat("is more than ", absl::FormatDuration(limits::kFirstSentAhead),
                                   " in the future; check the caller's clock and time zone"));
}

}  // namespace oncepay
