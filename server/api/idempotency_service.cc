#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "api/methods.h"
#include "api/unary.h"
#include "idempotency/key_state.h"

namespace oncepay {
namespace {

std::string_view ShortName(std::string_view method) { return method.substr(method.rfind('/') + 1); }

// Takes the short name or the full one, in any letter case.
std::string_view KeyedMethodNamed(std::string_view name) {
  name = absl::StripAsciiWhitespace(name);
  for (const std::string_view method : kKeyedMethods) {
    for (const std::string_view form : {ShortName(method), method, method.substr(1)}) {
      if (absl::EqualsIgnoreCase(name, form)) return method;
    }
  }
  return "";
}

template <typename Request>
absl::StatusOr<Key> KeyOf(const Request& request) {
  Violations violations;
  const std::string_view method = KeyedMethodNamed(request.method());
  if (method.empty()) {
    violations.Add("method",
                   "must be one of " + absl::StrJoin(kKeyedMethods, ", ",
                                                     [](std::string* out, std::string_view name) {
                                                       *out += ShortName(name);
                                                     }));
  }
  violations.CheckTime("first_sent_time", request.first_sent_time());
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  Key key;
  ABSL_ASSIGN_OR_RETURN(key.hash, HashKey(method, request.key()));
  if (request.has_first_sent_time()) {
    key.first_sent = std::max(ToTime(request.first_sent_time()), absl::UnixEpoch());
    ABSL_RETURN_IF_ERROR(CheckFirstSent("first_sent_time", key.first_sent));
  }
  return key;
}

template <typename Response>
absl::StatusOr<Response> Describe(const absl::StatusOr<KeyReport>& report) {
  if (!report.ok()) return report.status();
  Response response;
  response.set_state(report->state);
  response.set_resource_id(report->resource_id);
  if (report->expire_time) *response.mutable_key_expire_time() = ToTimestamp(*report->expire_time);
  return response;
}

void LookupKey(OwnedCall arrived, const pb::LookupKeyRequest& request,
               pb::LookupKeyResponse* response) {
  Admit(std::move(arrived), {.calls = 1}, [&request, response](OwnedCall call) {
    const absl::StatusOr<Key> key = KeyOf(request);
    if (!key.ok()) return Finish(std::move(call), key.status());
    const Caller caller = call->caller();
    const absl::Duration ttl = call->backend().key_ttl;
    FinishWithRead(std::move(call), caller, response,
                   [key = *key, ttl](Session& session, const std::string& user) {
                     return Describe<pb::LookupKeyResponse>(LookUpKey(session, ttl, user, key));
                   });
  });
}

void VoidKey(OwnedCall arrived, const pb::VoidKeyRequest& request, pb::VoidKeyResponse* response) {
  Admit(std::move(arrived), {.calls = 1}, [&request, response](OwnedCall call) {
    absl::StatusOr<Key> key = KeyOf(request);
    if (!key.ok()) return Finish(std::move(call), key.status());
    if (const absl::Status known = CheckKnownFields(request); !known.ok())
      return Finish(std::move(call), known);
    Caller caller = call->caller();
    KeyVoider& voider = call->backend().key_voider;
    voider.Submit(std::move(caller), *std::move(key),
                  [finish = FinishWith(std::move(call), response)](
                      const absl::StatusOr<KeyReport>& report) mutable {
                    finish(Describe<pb::VoidKeyResponse>(report));
                  });
  });
}

}  // namespace

void AddIdempotencyMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.IdempotencyService/LookupKey", Scope::kRead, LookupKey);
  handlers.Add("/payments.v1.IdempotencyService/VoidKey", Scope::kCharge, VoidKey);
}

}  // namespace oncepay
