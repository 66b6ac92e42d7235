// The shapes that unary handlers take.
#pragma once

#include <utility>

#include "absl/status/status_macros.h"
#include "api/handlers.h"
#include "domain/requests.h"
#include "finance/reports.h"
#include "payments/queries.h"
#include "payments/saved_methods.h"
#include "payments/search.h"

namespace oncepay {

// Calls `handle(OwnedCall)`, which must see that it is finished, if the call is let in.
template <typename Handle>
void Admit(OwnedCall owned, Admission::Load load, Handle handle) {
  Call& call = *owned;
  call.Begin(load, [owned = std::move(owned),
                    handle = std::move(handle)](const absl::Status& admitted) mutable {
    admitted.ok() ? handle(std::move(owned)) : Finish(std::move(owned), admitted);
  });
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
void ServeQuery(OwnedCall arrived, const Violations& violations, Argument argument,
                Response* response, Query query, bool is_slow = false) {
  if (!violations.empty()) argument = {};
  Admit(std::move(arrived), {.calls = 1}, [=, refusal = violations.ToStatus()](OwnedCall call) {
    if (!refusal.ok()) return Finish(std::move(call), refusal);
    const Caller caller = call->caller();
    FinishWithRead(
        std::move(call), caller, response,
        [=](Session& session, const std::string& user) { return query(session, user, argument); },
        is_slow);
  });
}

// Serves `query(Session&, user, normalized request)`.
template <auto query, typename Request, typename Response>
void ServeRead(OwnedCall call, const Request& request, Response* response) {
  Request normalized = request;
  const Violations violations = Normalize(normalized);
  const bool is_slow = MayReadMuch(normalized);
  ServeQuery(std::move(call), violations, std::move(normalized), response, query, is_slow);
}

// Serves `query(Session&, user, id)`.
template <auto query, typename Request, typename Response>
void ServeGet(OwnedCall call, const Request& request, Response* response) {
  std::string id = request.id();
  Violations violations;
  NormalizeId("id", id, violations);
  ServeQuery(std::move(call), violations, std::move(id), response, query);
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
  } else if constexpr (requires { response.saved_method(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_saved_method());
  } else if constexpr (requires { response.operation(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_operation());
  } else if constexpr (requires { response.discrepancy(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_discrepancy());
  } else if constexpr (requires { response.endpoint(); }) {
    return Restore(answer.resource, answer.create_time, *response.mutable_endpoint());
  } else {
    return Restore(answer.resource, answer.create_time, *response.mutable_order());
  }
}

// Serves `target.Submit(Caller, Key, request, Reply<Answer>)` under the key in the metadata.
// `complete(Call, Response&)` adds to a successful answer what must not be stored.
template <typename Target, typename Request, typename Response,
          typename Complete = absl::Status (*)(const Call&, Response&)>
void ServeMutation(
    OwnedCall arrived, Target& target, const Request& request, Response* response,
    Complete complete = [](const Call&, Response&) { return absl::OkStatus(); }) {
  // A large one is copied several times on its way to the database.
  const size_t copies =
      std::clamp<size_t>(request.ByteSizeLong(), 16 << 10, 144 << 10) - (16 << 10);
  Admit(std::move(arrived), {.calls = 1, .bytes = copies},
        [&target, &request, response, complete](OwnedCall call) {
          absl::StatusOr<std::optional<Key>> key =
              KeyFromHeaders(call->method(), call->headers(), call->backend().key_required);
          if (!key.ok()) return Finish(std::move(call), key.status());
          if (const absl::Status known = CheckKnownFields(request); !known.ok())
            return Finish(std::move(call), known);
          Caller caller = call->caller();
          target.Submit(std::move(caller), *std::move(key), request,
                        [call = std::move(call), response,
                         complete](const absl::StatusOr<Answer>& answer) mutable {
                          absl::Status status =
                              answer.ok() ? ToResponse(*answer, *response) : answer.status();
                          if (status.ok()) status = complete(*call, *response);
                          if (status.ok() && answer->replayed) call->MarkReplayed();
                          Finish(std::move(call), status);
                        });
        });
}

}  // namespace oncepay
