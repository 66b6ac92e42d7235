
#include "adapters/stripe/events.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "adapters/stripe/client.h"
#include "base/crypto.h"
#include "base/errors.h"

namespace oncepay {
namespace {

using Type = std::pair<std::string_view, Hint>;

// Stripe's list takes only the first 20. It can do without the rest: other events or a page's
// time-out tell the same.
constexpr size_t kListedTypes = 20;
constexpr auto kTypes =
    std::to_array<Type>({{"payment_intent.succeeded", Hint::kCaptured},
                         {"payment_intent.amount_capturable_updated", Hint::kHeld},
                         {"payment_intent.processing", Hint::kChanged},
                         {"payment_intent.payment_failed", Hint::kEnded},
                         {"payment_intent.canceled", Hint::kEnded},
                         {"charge.succeeded", Hint::kCaptured},
                         {"charge.expired", Hint::kEnded},
                         {"charge.refunded", Hint::kChanged},

                         {"refund.created", Hint::kChanged},
                         {"refund.updated", Hint::kChanged},
                         {"refund.failed", Hint::kChanged},
                         {"charge.dispute.created", Hint::kChanged},
                         {"charge.dispute.updated", Hint::kChanged},
                         {"charge.dispute.closed", Hint::kChanged},
                         {"charge.dispute.funds_withdrawn", Hint::kChanged},
                         {"charge.dispute.funds_reinstated", Hint::kChanged},
                         {"checkout.session.completed", Hint::kHeld},
                         {"payment_method.updated", Hint::kMethodChanged},
                         {"payment_method.automatically_updated", Hint::kMethodChanged},
                         {"payment_method.detached", Hint::kMethodChanged},
                         {"charge.refund.updated", Hint::kChanged},
                         {"checkout.session.expired", Hint::kEnded},
                         {"setup_intent.succeeded", Hint::kHeld},
                         {"setup_intent.setup_failed", Hint::kEnded}});

constexpr int64_t kToleranceSeconds = 300;

const Type* TypeOf(const StripeEvent& event) {
  const auto* type = std::ranges::find(kTypes, absl::StripPrefix(event.type, "v1."), &Type::first);
  return type == kTypes.end() ? nullptr : type;
}

Notification NotificationOf(const StripeEvent& event) {
  const Hint hint = TypeOf(event) != nullptr ? TypeOf(event)->second : Hint::kChanged;
  return {event.id, event.reference,
          hint == Hint::kCaptured && !event.is_captured ? Hint::kHeld : hint};
}

absl::Status BadSignature(std::string_view message) {
  return CallerError(absl::StatusCode::kInvalidArgument, "SIGNATURE_INVALID", message);
}

}  // namespace

Task<absl::StatusOr<ListPart<Notification>>> ListStripeEvents(const Context& context,
                                                              absl::Time since,
                                                              const std::string& after) {
  StripeRequest request("GET", "events");
  request.With("created[gte]", absl::StrCat(std::max<int64_t>(0, absl::ToUnixSeconds(since))));
  for (size_t i = 0; i < kListedTypes; ++i)
    request.With(absl::StrCat("types[", i, "]"), std::string(kTypes.at(i).first));
  const auto list = co_await ListPartAtStripe<StripeEvent>(context, request, after);
  if (list.kind == StripeResult::Kind::kRefused && !after.empty())
    co_return absl::NotFoundError(list.error);
  if (!list.ok()) co_return absl::UnavailableError(list.error);

  ListPart<Notification> changes;
  for (const StripeEvent& event : list.object.items) {
    if (!event.reference.empty()) changes.items.push_back(NotificationOf(event));
    changes.newest = std::max(changes.newest, absl::FromUnixSeconds(event.created));
    if (list.object.has_more) changes.next = event.id;
  }
  co_return changes;
}

absl::StatusOr<std::vector<Notification>> ParseStripeWebhook(
    const ProcessorCredentials& credentials, const RestRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckStripeSignature(request.Header("stripe-signature"), request.body,
                                            credentials.webhook_secrets, absl::Now()));
  const StripeEvent event =
      StripeEvent::From(nlohmann::json::parse(request.body, nullptr, /*allow_exceptions=*/false));
  if (event.id.empty())
    return CallerError(absl::StatusCode::kInvalidArgument, "MALFORMED_REQUEST",
                       "The body is not one of Stripe's events.");
  // The list has a thin event's whole object.
  const bool counts =
      TypeOf(event) != nullptr && (!event.reference.empty() || event.type.starts_with("v1."));
  return std::vector<Notification>(counts ? 1 : 0, NotificationOf(event));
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
