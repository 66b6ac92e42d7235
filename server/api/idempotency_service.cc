#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "api/methods.h"
#include "api/services.h"
#include "api/unary.h"
#include "idempotency/key_state.h"
#include "payments/v1/idempotency_service.grpc.pb.h"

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

class IdempotencyService final : public pb::IdempotencyService::CallbackService {
 public:
  explicit IdempotencyService(const Backend& backend) : backend_(backend) {}

  Reactor* LookupKey(Context* context, const pb::LookupKeyRequest* request,
                     pb::LookupKeyResponse* response) override {
    return Serve(
        backend_, context, "/payments.v1.IdempotencyService/LookupKey", LoadOf(*request),
        [=, this](OwnedCall call) {
          const absl::StatusOr<Key> key = KeyOf(*request);
          if (!key.ok()) return Finish(std::move(call), key.status());
          const Caller caller = call->caller();
          FinishWithRead(
              std::move(call), caller, response,
              [key = *key, ttl = backend_.key_ttl](Session& session, const std::string& user) {
                return Describe<pb::LookupKeyResponse>(LookUpKey(session, ttl, user, key));
              });
        });
  }

  Reactor* VoidKey(Context* context, const pb::VoidKeyRequest* request,
                   pb::VoidKeyResponse* response) override {
    return Serve(
        backend_, context, "/payments.v1.IdempotencyService/VoidKey", LoadOf(*request),
        [=, this](OwnedCall call) {
          absl::StatusOr<Key> key = KeyOf(*request);
          if (!key.ok()) return Finish(std::move(call), key.status());
          if (const absl::Status known = CheckKnownFields(*request); !known.ok())
            return Finish(std::move(call), known);
          Caller caller = call->caller();
          backend_.key_voider.Submit(
              std::move(caller), *std::move(key),
              [call = std::move(call), response](const absl::StatusOr<KeyReport>& report) mutable {
                const auto described = Describe<pb::VoidKeyResponse>(report);
                if (described.ok()) *response = *described;
                Finish(std::move(call), described.status());
              });
        });
  }

 private:
  const Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewIdempotencyService(const Backend& backend) {
  return std::make_unique<IdempotencyService>(backend);
}

}  // namespace oncepay
