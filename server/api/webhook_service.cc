#include "api/methods.h"
#include "api/unary.h"
#include "webhooks/editor.h"

namespace oncepay {
namespace {

// Serves the method only if the server has a signing key.
template <auto serve, typename Request, typename Response>
void IfConfigured(OwnedCall arrived, const Request& request, Response* response) {
  if (arrived->backend().endpoint_editor != nullptr)
    return serve(std::move(arrived), request, response);
  Admit(std::move(arrived), {.calls = 1}, [](OwnedCall call) {
    Finish(std::move(call),
           CallerError(
               absl::StatusCode::kFailedPrecondition, "WEBHOOKS_NOT_CONFIGURED",
               "This server sends no webhooks until its operator sets --webhook-signing-key."));
  });
}

template <typename Request, typename Response>
void ServeEdit(OwnedCall call, const Request& request, Response* response) {
  EndpointEditor& editor = *call->backend().endpoint_editor;
  ServeMutation(std::move(call), editor, request, response,
                [&](const Call& answered, Response& answer) -> absl::Status {
                  if constexpr (requires { answer.secret(); }) {
                    ABSL_ASSIGN_OR_RETURN(
                        *answer.mutable_secret(),
                        editor.SecretOf(answered.caller().user, answer.endpoint()));
                  }
                  return absl::OkStatus();
                });
}

void ServeList(OwnedCall call, const pb::ListWebhookEndpointsRequest& request,
               pb::ListWebhookEndpointsResponse* response) {
  ServeQuery(std::move(call), {}, request, response, ListWebhookEndpoints);
}

template <typename Request, typename Response>
constexpr auto kEdit = IfConfigured<ServeEdit<Request, Response>, Request, Response>;

}  // namespace

void AddWebhookMethods(Handlers& handlers) {
  handlers.Add(kCreateWebhookEndpoint, Scope::kManage,
               kEdit<pb::CreateWebhookEndpointRequest, pb::CreateWebhookEndpointResponse>);
  handlers.Add(kDeleteWebhookEndpoint, Scope::kManage,
               kEdit<pb::DeleteWebhookEndpointRequest, pb::DeleteWebhookEndpointResponse>);
  handlers.Add(kRotateWebhookSecret, Scope::kManage,
               kEdit<pb::RotateWebhookSecretRequest, pb::RotateWebhookSecretResponse>);
  handlers.Add(kPauseWebhookEndpoint, Scope::kManage,
               kEdit<pb::PauseWebhookEndpointRequest, pb::PauseWebhookEndpointResponse>);
  handlers.Add(kResumeWebhookEndpoint, Scope::kManage,
               kEdit<pb::ResumeWebhookEndpointRequest, pb::ResumeWebhookEndpointResponse>);
  using GetRequest = pb::GetWebhookEndpointRequest;
  handlers.Add("/payments.v1.WebhookService/GetWebhookEndpoint", Scope::kRead,
               IfConfigured<ServeGet<GetWebhookEndpoint, GetRequest, pb::WebhookEndpoint>,
                            GetRequest, pb::WebhookEndpoint>);
  handlers.Add(
      "/payments.v1.WebhookService/ListWebhookEndpoints", Scope::kRead,
      IfConfigured<ServeList, pb::ListWebhookEndpointsRequest, pb::ListWebhookEndpointsResponse>);
}

}  // namespace oncepay
