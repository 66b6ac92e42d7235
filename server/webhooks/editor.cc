#include "webhooks/editor.h"

#include <set>

#include "absl/functional/overload.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "audit/audit.h"
#include "base/crypto.h"
#include "domain/lifecycle.h"
#include "domain/requests.h"
#include "events/feed.h"
#include "http/url.h"
#include "idempotency/claims.h"
#include "webhooks/webhooks_sql.h"

namespace oncepay {

struct EndpointEditor::Call final : Request {
  using Request::Request;
  EndpointEdit edit;
};

namespace {

using Call = EndpointEditor::Call;
using CreateRequest = pb::CreateWebhookEndpointRequest;

void NormalizeOwnFields(CreateRequest& request, Violations& violations) {
  absl::StripAsciiWhitespace(request.mutable_url());
  const std::optional<Url> url = Url::Parse(request.url());
  if (request.url().size() > limits::kUrl) {
    violations.Add("url", absl::StrCat("must have at most ", limits::kUrl, " characters"));
  } else if (!url || (url->scheme != "https" && url->scheme != "http")) {
    violations.Add("url", "must be a URL such as https://shop.example/hooks");
  } else if (url->has_credentials) {
    violations.Add("url", "must not hold a user or a password; check the signature instead");
  }
  std::set<std::string> types;
  for (const std::string& type : request.event_types())
    types.insert(absl::AsciiStrToLower(absl::StripAsciiWhitespace(type)));
  // A misspelt type would silently match nothing.
  if (!std::ranges::all_of(
          types, [](const auto& type) { return std::ranges::count(kEventTypes, type) > 0; }))
    violations.Add("event_types", "must each be one of " + absl::StrJoin(kEventTypes, ", "));
  request.mutable_event_types()->Assign(types.begin(), types.end());
}

template <typename Request>
void NormalizeOwnFields(Request& request, Violations& violations) {
  NormalizeId("id", *request.mutable_id(), violations);
}

template <typename Request>
std::optional<int64_t> CursorOf(const Request& request) {
  if constexpr (requires { request.after_sequence(); }) {
    if (request.has_after_sequence()) return request.after_sequence();
  }
  return std::nullopt;
}

// What can be told without resolving the name. Each address is checked again as it is dialled.
absl::Status CheckDestination(const Url& url, const std::vector<IpRange>& allowed) {
  const bool is_https = url.scheme == "https";
  const std::optional<Ip> address = ParseIp(url.host);
  if (address ? MayDial(*address, is_https, allowed) : is_https || !allowed.empty())
    return absl::OkStatus();
  return InvalidField("url",
                      "must be HTTPS on a public address, unless --webhook-allow has its range");
}

// The database keeps microseconds.
absl::Time Now() { return absl::FromUnixMicros(absl::ToUnixMicros(absl::Now())); }

// One user's edit, inside the batch's transaction. A CallerError is a refusal, which wrote nothing.
struct Edit {
  Session& session;
  const WebhookOptions& options;
  const std::string& signing_key_id;
  const std::string& user;
  const std::string& actor;

  absl::StatusOr<pb::WebhookEndpoint> operator()(const CreateRequest& request) const {
    ABSL_RETURN_IF_ERROR(CheckDestination(Url::Parse(request.url()).value(), options.allowed));
    ABSL_ASSIGN_OR_RETURN(const std::vector<Endpoint> others, EndpointsOf(session, user));
    if (others.size() >= limits::kEndpointsOfAUser) {
      return CallerError(absl::StatusCode::kFailedPrecondition, "TOO_MANY_WEBHOOK_ENDPOINTS",
                         absl::StrCat("You may have ", limits::kEndpointsOfAUser,
                                      " endpoints. Delete one first."));
    }
    // A race for the slot breaks its unique index, and the loser then comes here again.
    Endpoint endpoint;
    while (std::ranges::count(others, endpoint.slot, &Endpoint::slot) > 0) ++endpoint.slot;
    pb::WebhookEndpoint& shown = endpoint.shown;
    shown.set_id(NewId("whe_"));
    shown.set_url(request.url());
    *shown.mutable_event_types() = request.event_types();
    shown.set_state(pb::WEBHOOK_STATE_ACTIVE);
    *shown.mutable_create_time() = ToTimestamp(Now());
    shown.set_secret_version(1);
    shown.set_signing_key_id(signing_key_id);
    shown.set_actor(actor);
    ABSL_ASSIGN_OR_RETURN(const int64_t place, PlaceInFeed(session, user, CursorOf(request)));
    shown.set_delivered_sequence(place);
    return Save(endpoint);
  }

  absl::StatusOr<pb::WebhookEndpoint> operator()(
      const pb::DeleteWebhookEndpointRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(const Endpoint endpoint, Lock(request.id()));
    ABSL_RETURN_IF_ERROR(session.Run(webhooks_sql::kDelete, Naming(request.id())));
    return endpoint.shown;
  }

  absl::StatusOr<pb::WebhookEndpoint> operator()(
      const pb::RotateWebhookSecretRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(Endpoint endpoint, Lock(request.id()));
    endpoint.shown.set_secret_version(endpoint.shown.secret_version() + 1);
    endpoint.previous_signing_key_id =
        std::exchange(*endpoint.shown.mutable_signing_key_id(), signing_key_id);
    *endpoint.shown.mutable_previous_secret_expire_time() = ToTimestamp(Now() + absl::Hours(24));
    return Save(endpoint);
  }

  absl::StatusOr<pb::WebhookEndpoint> operator()(
      const pb::PauseWebhookEndpointRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(Endpoint endpoint, Lock(request.id()));
    endpoint.shown.set_state(pb::WEBHOOK_STATE_PAUSED);
    return Save(endpoint);
  }

  absl::StatusOr<pb::WebhookEndpoint> operator()(
      const pb::ResumeWebhookEndpointRequest& request) const {
    ABSL_ASSIGN_OR_RETURN(Endpoint endpoint, Lock(request.id()));
    ABSL_ASSIGN_OR_RETURN(
        const int64_t place,
        PlaceInFeed(session, user,
                    CursorOf(request).value_or(endpoint.shown.delivered_sequence())));
    endpoint.shown.set_delivered_sequence(place);
    endpoint.shown.set_state(pb::WEBHOOK_STATE_ACTIVE);
    endpoint.shown.clear_last_error();
    return Save(endpoint);
  }

  Params Naming(const std::string& id) const { return Params().Set("user_id", user).Set("id", id); }

  absl::StatusOr<Endpoint> Lock(const std::string& id) const {
    // This ends any lease and any backoff, so that the change is heeded at once.
    ABSL_RETURN_IF_ERROR(session.Run(webhooks_sql::kEndDelivery, Naming(id)));
    ABSL_ASSIGN_OR_RETURN(auto found, session.Query(webhooks_sql::kLock, Naming(id), ReadEndpoint));
    if (found.empty()) return NotFound("webhook endpoint");
    return std::move(found.front());
  }

  absl::StatusOr<pb::WebhookEndpoint> Save(const Endpoint& endpoint) const {
    const pb::WebhookEndpoint& shown = endpoint.shown;
    ABSL_RETURN_IF_ERROR(session.Run(
        webhooks_sql::kSave,
        Naming(shown.id())
            .Set("created_at", ToTime(shown.create_time()))
            .Set("previous_secret_expires_at", ToTime(shown.previous_secret_expire_time()))
            .Set("delivered_sequence", shown.delivered_sequence())
            .Set("secret_version", int64_t{shown.secret_version()})
            .Set("slot", endpoint.slot)
            .Set("paused", shown.state() == pb::WEBHOOK_STATE_PAUSED)
            .Set("url", shown.url())
            .Set("actor", shown.actor())
            .Set("signing_key_id", shown.signing_key_id())
            .Set("previous_signing_key_id", endpoint.previous_signing_key_id)
            .Set("event_types", absl::StrJoin(shown.event_types(), " "))
            .Set("last_error", shown.last_error())));
    return shown;
  }
};

constexpr absl::Overload kActionOf{
    [](const CreateRequest&) { return "webhook.create"; },
    [](const pb::DeleteWebhookEndpointRequest&) { return "webhook.delete"; },
    [](const pb::RotateWebhookSecretRequest&) { return "webhook.rotate"; },
    [](const pb::PauseWebhookEndpointRequest&) { return "webhook.pause"; },
    [](const pb::ResumeWebhookEndpointRequest&) { return "webhook.resume"; }};

absl::StatusOr<Results> ApplyAll(Session& session, const WebhookOptions& options,
                                 const std::string& signing_key_id, const std::vector<Call*>& batch,
                                 std::span<const size_t> winners) {
  Results results;
  for (const size_t winner : winners) {
    const Call& call = *batch[winner];
    const auto edited = std::visit(
        Edit{session, options, signing_key_id, call.caller.user, call.caller.actor.id}, call.edit);
    if (edited.ok()) {
      results.emplace_back(call.Giving(edited->id(), edited->SerializeAsString()));
      ABSL_RETURN_IF_ERROR(Audit(session, {{call.caller.actor, std::visit(kActionOf, call.edit),
                                            edited->id(), call.caller.user}}));
    } else if (!ReasonOf(edited.status()).empty()) {
      results.emplace_back(edited.status());
    } else {
      return edited.status();
    }
  }
  return results;
}

}  // namespace

EndpointEditor::EndpointEditor(Engine& engine, WebhookOptions options, SigningKeys keys,
                               const std::function<void()>& on_commit)
    : options_(std::move(options)),
      keys_(std::move(keys)),
      lane_(
          engine,
          [this, on_commit](Session& session, absl::Duration ttl, const std::vector<Call*>& batch) {
            return ClaimThenApply(
                session, ttl, {batch.begin(), batch.end()}, [&](std::span<const size_t> winners) {
                  session.AfterCommit(on_commit);
                  return ApplyAll(session, options_, keys_.first_id(), batch, winners);
                });
          },
          /*most_batches=*/1) {}

void EndpointEditor::Submit(Caller caller, std::optional<Key> key, EndpointEdit edit,
                            Reply<Answer> reply) {
  std::visit(
      [&](auto& request) {
        Violations violations;
        NormalizeOwnFields(request, violations);
        if (CursorOf(request).value_or(0) < 0)
          violations.Add("after_sequence", "must not be negative");
        if (!violations.empty()) return reply(violations.ToStatus());
        auto call = std::make_unique<Call>(std::move(caller), std::move(key), request);
        call->edit = std::move(request);
        call->reply = std::move(reply);
        lane_.Submit(std::move(call));
      },
      edit);
}

absl::StatusOr<std::string> EndpointEditor::SecretOf(std::string_view user,
                                                     const pb::WebhookEndpoint& endpoint) const {
  if (const auto secret =
          keys_.SecretOf(endpoint.signing_key_id(), user, endpoint.id(), endpoint.secret_version()))
    return "whsec_" + absl::Base64Escape(*secret);
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "WEBHOOKS_NOT_CONFIGURED",
      absl::StrCat(
          "This call has taken effect, on ", endpoint.id(),
          ", but this server lacks the key that its secret derives from. Rotate the secret."));
}

}  // namespace oncepay
