#include "processor/stripe/page.h"

#include "base/errors.h"
#include "processor/hints.h"
#include "processor/stripe/events.h"
#include "processor/sync.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr std::string_view kPath = "/processors/stripe/events";

absl::StatusOr<StripeObject> Accept(const RestRequest& request,
                                    const std::vector<std::string>& secrets) {
  ABSL_RETURN_IF_ERROR(
      CheckStripeSignature(request.Header("stripe-signature"), request.body, secrets, absl::Now()));
  StripeObject event = ReadStripeObject(request.body);
  if (!event.id.empty()) return event;
  return CallerError(absl::StatusCode::kInvalidArgument, "MALFORMED_REQUEST",
                     "The body is not one of Stripe's events.");
}

absl::StatusOr<RestResponse> Store(Session& session, const StripeObject& event) {
  ABSL_RETURN_IF_ERROR(session.Transact([&] {
    if (!event.intent_id.empty())
      return StoreHints(session, std::string(kStripeName), {HintOf(event)});
    // The list has a thin event's whole object.
    return event.type.starts_with("v1.") ? HurryPass(session, NameOfSync(kStripeName))
                                         : absl::OkStatus();
  }));
  return RestResponse{.body = "{}"};
}

}  // namespace

WebHandler StripeWebhookPage(const StripeAccess& access, Readers& readers,
                             const std::function<void()>& on_commit) {
  const auto serve = [&access, &readers, on_commit](const RestRequest& request,
                                                    Reply<RestResponse> reply) {
    absl::StatusOr<StripeObject> event = Accept(request, access.options().webhook_secrets);
    metrics::CountProcessorWebhook(event.ok());
    if (!event.ok()) {
      Log(Level::kWarning, "refused a webhook", {{"cause", event.status().message()}});
      return reply(event.status());
    }
    if (!IsOfInterest(*event)) return reply(RestResponse{.body = "{}"});
    readers.Submit<RestResponse>(
        NobodyCalling(kPath),
        [event = *std::move(event)](Session& session) { return Store(session, event); },
        [on_commit, reply = std::move(reply)](absl::StatusOr<RestResponse> response) mutable {
          on_commit();
          reply(std::move(response));
        });
  };
  return {kPath, {"POST"}, serve};
}

}  // namespace oncepay
