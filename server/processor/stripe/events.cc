#include "processor/stripe/events.h"

#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/crypto.h"
#include "base/errors.h"

namespace oncepay {
namespace {

using Claim = Hint::Claim;
using Type = std::pair<std::string_view, Claim>;

// Stripe's list takes 20 at most.
constexpr auto kTypes =
    std::to_array<Type>({{"payment_intent.succeeded", Claim::kCaptured},
                         {"payment_intent.amount_capturable_updated", Claim::kHeld},
                         {"payment_intent.processing", Claim::kOther},
                         {"payment_intent.payment_failed", Claim::kEnded},
                         {"payment_intent.canceled", Claim::kEnded},
                         {"charge.succeeded", Claim::kCaptured},
                         {"charge.expired", Claim::kEnded},
                         {"charge.refunded", Claim::kOther},
                         {"charge.refund.updated", Claim::kOther},
                         {"refund.created", Claim::kOther},
                         {"refund.updated", Claim::kOther},
                         {"refund.failed", Claim::kOther},
                         {"charge.dispute.created", Claim::kOther},
                         {"charge.dispute.updated", Claim::kOther},
                         {"charge.dispute.closed", Claim::kOther},
                         {"charge.dispute.funds_withdrawn", Claim::kOther},
                         {"charge.dispute.funds_reinstated", Claim::kOther}});

constexpr int64_t kToleranceSeconds = 300;
// An event can appear in the list after a newer one has.
constexpr int64_t kOverlapSeconds = 120;

const Type* TypeOf(const StripeObject& event) {
  const auto* type = std::ranges::find(kTypes, absl::StripPrefix(event.type, "v1."), &Type::first);
  return type == kTypes.end() ? nullptr : type;
}

// A pass reads from the newest event back to `since`. Times, unlike ids, outlive their events.
struct Cursor {
  static Cursor Parse(const std::string& text) {
    Cursor cursor;
    std::istringstream(text) >> cursor.since >> cursor.newest >> cursor.last_id;
    return cursor;
  }
  std::string ToString() const { return absl::StrCat(since, " ", newest, " ", last_id); }

  int64_t since = 0;
  int64_t newest = 0;
  std::string last_id;
};

absl::Status BadSignature(std::string_view message) {
  return CallerError(absl::StatusCode::kInvalidArgument, "SIGNATURE_INVALID", message);
}

}  // namespace

bool IsOfInterest(const StripeObject& event) { return TypeOf(event) != nullptr; }

Hint HintOf(const StripeObject& event) {
  const Claim claim = IsOfInterest(event) ? TypeOf(event)->second : Claim::kOther;
  return {event.id, event.intent_id,
          claim == Claim::kCaptured && !event.is_captured ? Claim::kHeld : claim};
}

absl::StatusOr<Changes> FetchStripeEvents(const StripeClient& client, const std::string& cursor) {
  Cursor place = Cursor::Parse(cursor);
  Form query = {{"limit", "100"}, {"created[gte]", absl::StrCat(place.since)}};
  for (size_t i = 0; i < kTypes.size(); ++i)
    query.emplace_back(absl::StrCat("types[", i, "]"), kTypes.at(i).first);
  if (!place.last_id.empty()) query.emplace_back("starting_after", place.last_id);
  const StripeAnswer list = client.Get("events", std::move(query));
  // That event has grown too old for the list, so the pass begins again.
  if (list.kind == StripeAnswer::Kind::kRefused && !place.last_id.empty())
    return Changes{{}, {Cursor{place.since, place.newest}.ToString(), /*has_more=*/true}};
  if (!list.ok()) return absl::UnavailableError(list.error);
  Changes changes{.next = {.has_more = list.has_more && !list.items.empty()}};
  for (const StripeObject& event : list.items) {
    if (!event.intent_id.empty()) changes.hints.push_back(HintOf(event));
    place.newest = std::max(place.newest, event.created);
    place.last_id = event.id;
  }
  if (!changes.next.has_more)
    place = {std::max<int64_t>(0, place.newest - kOverlapSeconds), place.newest};
  changes.next.cursor = place.ToString();
  return changes;
}

absl::Status CheckStripeSignature(std::string_view header, std::string_view body,
                                  const std::vector<std::string>& secrets, absl::Time now) {
  if (secrets.empty()) return BadSignature("This server has no --stripe-webhook-secret.");
  std::string_view time;
  std::vector<std::string_view> signatures;
  for (std::string_view part : absl::StrSplit(header, ',')) {
    part = absl::StripAsciiWhitespace(part);
    if (absl::ConsumePrefix(&part, "t="))
      time = part;
    else if (absl::ConsumePrefix(&part, "v1="))
      signatures.push_back(part);
  }
  uint32_t seconds = 0;
  if (!absl::SimpleAtoi(time, &seconds) || signatures.empty())
    return BadSignature("The Stripe-Signature header is missing, or lacks t or v1.");
  if (std::abs(absl::ToUnixSeconds(now) - seconds) > kToleranceSeconds)
    return BadSignature("The signature's time is more than five minutes from this server's.");
  const std::string signed_text = absl::StrCat(time, ".", body);
  for (const std::string& secret : secrets) {
    const std::string expected = absl::BytesToHexString(HmacSha256(secret, signed_text));
    for (const std::string_view signature : signatures) {
      if (SecretsAreEqual(signature, expected)) return absl::OkStatus();
    }
  }
  return BadSignature("The signature matches no --stripe-webhook-secret.");
}

}  // namespace oncepay
