#include "api/call.h"

#include <grpc/grpc_security_constants.h>

#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

std::string_view View(const grpc::string_ref& text) { return {text.data(), text.size()}; }

Headers HeadersOf(const grpc::CallbackServerContext& context) {
  Headers headers;
  headers.reserve(context.client_metadata().size());
  for (const auto& [name, value] : context.client_metadata())
    headers.emplace_back(View(name), View(value));
  return headers;
}

Level LevelFor(const absl::Status& shown) {
  if (absl::IsInternal(shown)) return Level::kError;
  if (absl::IsUnavailable(shown)) return Level::kWarning;
  // An overloaded server has no time to log each call that it sheds.
  return shown.ok() || absl::IsResourceExhausted(shown) ? Level::kDebug : Level::kInfo;
}

}  // namespace

google::rpc::Status ToRpcStatus(const absl::Status& status) {
  const absl::Status shown = ForCaller(status);
  google::rpc::Status converted;
  converted.set_code(shown.raw_code());
  converted.set_message(shown.message());
  shown.ForEachPayload([&](std::string_view type, const absl::Cord& payload) {
    google::protobuf::Any& detail = *converted.add_details();
    detail.set_type_url(type);
    detail.set_value(std::string(payload));
  });
  // Abseil shuffles payloads; this puts ErrorInfo first.
  std::ranges::stable_partition(*converted.mutable_details(), [](const auto& detail) {
    return detail.type_url().ends_with("ErrorInfo");
  });
  return converted;
}

Call::Call(const Backend& backend, grpc::CallbackServerContext& context, std::string_view method)
    : backend_(backend),
      context_(context),
      method_(method),
      headers_(HeadersOf(context)),
      span_(method, headers_) {}

void Call::Begin(Admission::Load load, Reply<std::string> reply) {
  if (const absl::Status room = backend_.admission.Enter(load); !room.ok()) return reply(room);
  admitted_ = load;
  Authenticate([this, load, reply = std::move(reply)](absl::StatusOr<std::string> user) mutable {
    if (!user.ok()) return reply(user.status());
    if (const absl::Status room = backend_.admission.EnterAs(*user, load); !room.ok())
      return reply(room);
    user_ = *user;
    backend_.connections.NoteAuthenticated(context_.peer());
    reply(std::move(user));
  });
}

void Call::Authenticate(Reply<std::string> reply) {
  const auto peer_uris = [this] {
    std::vector<std::string> uris;
    if (const auto peer = context_.auth_context()) {
      for (const auto& uri : peer->FindPropertyValues(GRPC_PEER_URI_PROPERTY_NAME))
        uris.emplace_back(View(uri));
    }
    return uris;
  };
  backend_.authenticator.Authenticate({headers_, peer_uris}, std::move(reply));
}

void Call::MarkReplayed() {
  replayed_ = true;
  context_.AddInitialMetadata("x-idempotent-replayed", "true");
}

Caller Call::CallerFrom(absl::Time start) const {
  return {user_, absl::FromChrono(context_.deadline()), start + limits::kDatabaseWait};
}

grpc::Status Call::End(const absl::Status& status) {
  // Before the answer leaves, so that the caller's next call finds the room free.
  if (admitted_) backend_.admission.Leave(user_, *admitted_);
  const absl::Status shown = ForCaller(status);
  const absl::Duration latency = absl::Now() - arrival_;
  const std::string_view name = method_.substr(method_.rfind('/') + 1);
  metrics::CountCall(name, shown.code(), latency);
  span_.End(shown.code(), replayed_);
  if (const Level level = LevelFor(shown); IsLogged(level)) {
    const std::string request_id = NewId("req_");
    const bool logged = Log(level, "call",
                            {{"method", name},
                             {"code", absl::StatusCodeToString(shown.code())},
                             {"reason", ReasonOf(shown)},
                             {"user", user_},
                             {"request_id", request_id},
                             {"trace_id", span_.TraceId()},
                             {"duration", absl::FormatDuration(latency)},
                             {"cause", shown == status ? "" : status.message()}});
    // Trailing metadata only: a call that has had a response header can no longer be retried.
    if (logged) context_.AddTrailingMetadata("x-request-id", request_id);
  }
  if (shown.ok()) return grpc::Status::OK;
  if (absl::IsResourceExhausted(shown))
    context_.AddTrailingMetadata("grpc-retry-pushback-ms",
                                 absl::StrCat(absl::ToInt64Milliseconds(RetryDelayOf(shown))));
  return {static_cast<grpc::StatusCode>(shown.code()), std::string(shown.message()),
          ToRpcStatus(shown).SerializeAsString()};
}

}  // namespace oncepay
