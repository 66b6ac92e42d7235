#include "cli/webhook_commands.h"

#include "absl/strings/str_split.h"

namespace oncepay::cli {
namespace {

absl::StatusOr<pb::CreateWebhookEndpointResponse> Create(const Client& client) {
  pb::CreateWebhookEndpointRequest request;
  request.set_url(given.url);
  for (const std::string& types : given.event_types) {
    for (const std::string_view type : absl::StrSplit(types, ',')) request.add_event_types(type);
  }
  if (given.cursor) request.set_after_sequence(*given.cursor);
  return client.CreateWebhookEndpoint(request, given.idempotency());
}

absl::StatusOr<pb::ResumeWebhookEndpointResponse> Resume(const Client& client) {
  pb::ResumeWebhookEndpointRequest request;
  request.set_id(given.id);
  if (given.cursor) request.set_after_sequence(*given.cursor);
  return client.ResumeWebhookEndpoint(request, given.idempotency());
}

}  // namespace

void AddWebhookCommands(CommandList& list) {
  list.BeginGroup("webhooks", "Have events sent to your own URLs");
  list.Add("create", "Create an endpoint, and show its secret", Create)
      .Option("url,--url", given.url, "Such as https://shop.example/hooks", /*required=*/true)
      .Keyed()
      .Option("--event-type", given.event_types,
              "Such as payment.succeeded; may repeat. All, if absent")
      .Option("--after", given.cursor, "The last sequence not to send. From now, if absent");
  list.Add("get", "Show an endpoint",
           [](const Client& client) { return client.GetWebhookEndpoint(given.id); })
      .Id();
  list.Add("list", "List the endpoints",
           [](const Client& client) { return client.ListWebhookEndpoints(); });
  list.Add("pause", "Stop deliveries, and keep the place", ById(&Client::PauseWebhookEndpoint))
      .Id()
      .Keyed();
  list.Add("resume", "Start deliveries now", Resume)
      .Id()
      .Keyed()
      .Option("--after", given.cursor, "An earlier sequence sends events again; a later one skips");
  list.Add("rotate", "Show a new secret; the last one signs too for a day",
           ById(&Client::RotateWebhookSecret))
      .Id()
      .Keyed();
  list.Add("delete", "Delete an endpoint", ById(&Client::DeleteWebhookEndpoint)).Id().Keyed();
}

}  // namespace oncepay::cli
