#include "api/call.h"

#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

Level LevelFor(const absl::Status& shown) {
  if (absl::IsInternal(shown)) return Level::kError;
  if (absl::IsUnavailable(shown)) return Level::kWarning;
  // An overloaded server has no time to log each call that it sheds.
  return shown.ok() || absl::IsResourceExhausted(shown) ? Level::kDebug : Level::kInfo;
}

// A usual head, with a JWT, is part of what a call costs.
size_t UnusualBytesOf(const Headers& headers) {
  size_t bytes = 0;
  for (const auto& [name, value] : headers) bytes += name.size() + value.size() + kHeaderOverhead;
  return bytes - std::min<size_t>(bytes, 6 << 10);
}

}  // namespace

absl::Status Authorize(const Identity& identity, Scope scope) {
  if (!identity.scopes.Allow(scope)) {
    return CallerError(
        absl::StatusCode::kPermissionDenied, "SCOPE_MISSING",
        absl::StrCat("This call needs a credential with the scope ", NameOf(scope), "."),
        {{"scope", NameOf(scope)}});
  }
  if (!identity.user.empty() || scope >= Scope::kOperate) return absl::OkStatus();
  return CallerError(absl::StatusCode::kPermissionDenied, "USER_NOT_ALLOWED",
                     identity.users.empty()
                         ? "You may act for no user."
                         : "Name the user that you act for, in the header oncepay-user.");
}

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

Call::Call(const Backend& backend, Transport& transport, std::string_view method, Scope scope)
    : backend_(backend),
      transport_(transport),
      method_(method),
      scope_(scope),
      headers_(transport.ReadHeaders()),
      span_(method, transport.DescribeHttp(), headers_) {}

void Call::Begin(Admission::Load load, absl::AnyInvocable<void(const absl::Status&)> reply) {
  if (!user_.empty()) return reply(absl::OkStatus());
  load.bytes += transport_.HeldBytes() + UnusualBytesOf(headers_);
  if (const absl::Status room = backend_.admission.Enter(load); !room.ok()) return reply(room);
  admitted_ = load;
  Authenticate([this, load, reply = std::move(reply)](absl::StatusOr<Identity> who) mutable {
    if (!who.ok()) return reply(who.status());
    std::string user = who->user.empty() ? "\n" + who->actor.id : who->user;
    if (const absl::Status room = backend_.admission.EnterAs(user, load); !room.ok())
      return reply(room);
    user_ = std::move(user);
    identity_ = *std::move(who);
    transport_.NoteAuthenticated(user_);
    reply(Authorize(identity_, scope_));
  });
}

void Call::Authenticate(Reply<Identity> reply) {
  const auto peer_uris = [this] { return transport_.PeerUris(); };
  backend_.authenticator.Authenticate({headers_, peer_uris}, std::move(reply));
}

Caller Call::CallerFrom(absl::Time start) const {
  return {user_, transport_.Deadline(), start + limits::kDatabaseWait, identity_.actor};
}

void Call::End(const absl::Status& status) {
  // Before the answer leaves, so that the caller's next call finds the room free.
  if (admitted_) backend_.admission.Leave(user_, *admitted_);
  const absl::Status shown = ForCaller(status);
  const absl::Duration latency = absl::Now() - arrival_;
  const std::string_view name = method_.substr(method_.rfind('/') + 1);
  metrics::CountCall(name, shown.code(), latency);
  span_.End(shown.code(), transport_.HttpStatusOf(shown), replayed_);
  std::string request_id;
  if (const Level level = LevelFor(shown); IsLogged(level)) {
    request_id = NewId("req_");
    const bool logged = Log(level, "call",
                            {{"method", name},
                             {"code", absl::StatusCodeToString(shown.code())},
                             {"reason", ReasonOf(shown)},
                             {"user", user_},
                             {"request_id", request_id},
                             {"trace_id", span_.TraceId()},
                             {"duration", absl::FormatDuration(latency)},
                             {"cause", shown == status ? "" : status.message()}});
    if (!logged) request_id.clear();
  }
  transport_.Finish({shown, replayed_, std::move(request_id)});
}

}  // namespace oncepay
