#include "processing/webhook_handler.h"

#include "absl/status/status_macros.h"
#include "processing/inbox.h"
#include "processing/poll_jobs.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

WebHandler ProcessorWebhookHandler(std::string_view path, const std::string& account,
                                   const Adapter& adapter,
                                   const std::function<ProcessorCredentials()>& credentials,
                                   Readers& readers, JobRunner& jobs) {
  const auto serve = [=, &adapter, &readers, &jobs](const RestRequest& request,
                                                    Reply<RestResponse> reply) {
    absl::StatusOr<std::vector<Notification>> parsed = adapter.ParseWebhook(credentials(), request);
    metrics::CountProcessorWebhook(parsed.ok());
    if (!parsed.ok()) {
      Log(Level::kWarning, "refused a webhook", {{"cause", parsed.status().message()}});
      return reply(parsed.status());
    }
    if (parsed->empty()) return reply(RestResponse{.body = "{}"});
    readers.Submit<RestResponse>(
        NobodyCalling(path),
        [account, &jobs,
         notifications = *std::move(parsed)](Session& session) -> absl::StatusOr<RestResponse> {
          ABSL_RETURN_IF_ERROR(session.Transact(
              [&] { return StoreNotifications(session, account, notifications); }));
          jobs.Wake(std::holds_alternative<Hint>(notifications.front().word) ? kPollJob
                                                                             : kInboxJob);
          return RestResponse{.body = "{}"};
        },
        std::move(reply));
  };
  return {path, {"POST"}, serve};
}

}  // namespace oncepay
