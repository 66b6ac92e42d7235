// The shapes that unary handlers take.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "api/call.h"
#include "domain/requests.h"

namespace oncepay {

using Reactor = grpc::ServerUnaryReactor;
using Context = grpc::CallbackServerContext;

struct UnaryCall : Call {
  using Call::Call;
  // Kept, because each DefaultReactor() builds a new one over the last.
  Reactor* const reactor = context().DefaultReactor();
};
using OwnedCall = std::unique_ptr<UnaryCall>;

// After this the request and the response are gone.
inline void Finish(OwnedCall call, const absl::Status& status) {
  const grpc::Status converted = call->End(status);
  Reactor* reactor = call->reactor;
  call.reset();
  reactor->Finish(converted);
}

// Calls `handle(OwnedCall)`, which must see that it is finished, if the call is let in.
template <typename Handle>
Reactor* Serve(const Backend& backend, Context* context, std::string_view method,
               Admission::Load load, Handle handle) {
  auto owner = std::make_unique<UnaryCall>(backend, *context, method);
  Reactor* reactor = owner->reactor;
  Call& call = *owner;
  call.Begin(load, [owner = std::move(owner),
                    handle = std::move(handle)](const absl::StatusOr<std::string>& user) mutable {
    user.ok() ? handle(std::move(owner)) : Finish(std::move(owner), user.status());
  });
  return reactor;
}

inline Admission::Load LoadOf(const google::protobuf::Message& request) {
  return {.calls = 1, .bytes = request.ByteSizeLong()};
}

template <typename Response>
Reply<Response> FinishWith(OwnedCall call, Response* response) {
  return [call = std::move(call), response](absl::StatusOr<Response> result) mutable {
    if (result.ok()) response->Swap(&*result);
    Finish(std::move(call), result.status());
  };
}

// Finishes with `read(Session&, user)`, a StatusOr<Response>.
template <typename Response, typename Read>
void FinishWithRead(OwnedCall call, const Caller& caller, Response* response, Read read,
                    bool is_slow = false) {
  Readers& readers = is_slow ? call->backend().slow_readers : call->backend().readers;
  readers.Submit<Response>(
      caller,
      [user = caller.user, read = std::move(read)](Session& session) {
        return read(session, user);
      },
      FinishWith(std::move(call), response));
}

// Serves `query(Session&, user, argument)`, unless there are violations.
template <typename Argument, typename Response, typename Query>
Reactor* ServeQuery(const Backend& backend, Context* context, std::string_view method,
                    const Violations& violations, Argument argument, Response* response,
                    Query query, bool is_slow = false) {
  if (!violations.empty()) argument = {};
  return Serve(backend, context, method, {.calls = 1},
               [=, refusal = violations.ToStatus()](OwnedCall call) {
                 if (!refusal.ok()) return Finish(std::move(call), refusal);
                 const Caller caller = call->caller();
                 FinishWithRead(
                     std::move(call), caller, response,
                     [=](Session& session, const std::string& user) {
                       return query(session, user, argument);
                     },
                     is_slow);
               });
}

template <typename Response, typename Query>
Reactor* ServeGet(const Backend& backend, Context* context, std::string_view method, std::string id,
                  Response* response, Query query) {
  Violations violations;
  NormalizeId("id", id, violations);
  return ServeQuery(backend, context, method, violations, std::move(id), response, query);
}

template <typename Response>
absl::Status ToResponse(const Answer& answer, Response& response) {
  response.set_replayed(answer.replayed);
  if (answer.key_expire_time)
    *response.mutable_key_expire_time() = ToTimestamp(*answer.key_expire_time);
  if constexpr (requires { response.payment(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_payment());
  } else if constexpr (requires { response.refund(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_refund());
  } else {
    return Restore(answer.resource, answer.create_time, *response.mutable_order());
  }
}

// Serves `target.Submit(Caller, Key, request, Reply<Answer>)` under the key in the metadata.
template <typename Target, typename Request, typename Response>
Reactor* ServeMutation(const Backend& backend, Context* context, std::string_view method,
                       Target& target, const Request* request, Response* response) {
  return Serve(
      backend, context, method, LoadOf(*request), [&target, request, response](OwnedCall call) {
        absl::StatusOr<std::optional<Key>> key =
            KeyFromHeaders(call->method(), call->headers(), call->backend().key_required);
        if (!key.ok()) return Finish(std::move(call), key.status());
        if (const absl::Status known = CheckKnownFields(*request); !known.ok())
          return Finish(std::move(call), known);
        Caller caller = call->caller();
        target.Submit(
            std::move(caller), *std::move(key), *request,
            [call = std::move(call), response](const absl::StatusOr<Answer>& answer) mutable {
              const absl::Status status =
                  answer.ok() ? ToResponse(*answer, *response) : answer.status();
              if (status.ok() && answer->replayed) call->MarkReplayed();
              Finish(std::move(call), status);
            });
      });
}

}  // namespace oncepay
