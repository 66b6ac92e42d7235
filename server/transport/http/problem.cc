#include "transport/http/problem.h"

#include <boost/beast/http/status.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "google/rpc/error_details.pb.h"

namespace oncepay {

int StatusFor(const absl::Status& error) {
  static const std::map<std::string_view, int> by_reason = {
      {"PATH_NOT_FOUND", 404},         {"METHOD_NOT_ALLOWED", 405},     {"REQUEST_TIMEOUT", 408},
      {"BODY_TOO_LARGE", 413},         {"UNSUPPORTED_MEDIA_TYPE", 415}, {"INVALID_FIELD", 422},
      {"IDEMPOTENCY_KEY_REUSED", 422}, {"HEADERS_TOO_LARGE", 431}};
  if (const auto found = by_reason.find(ReasonOf(error)); found != by_reason.end())
    return found->second;
  switch (error.code()) {
    using enum absl::StatusCode;
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

absl::Status HttpError(std::string_view reason, std::string_view message) {
  return CallerError(absl::StatusCode::kInvalidArgument, reason, message);
}

RestResponse ToProblem(const absl::Status& error) {
  using Json = nlohmann::ordered_json;
  const auto info = DetailOf<google::rpc::ErrorInfo>(error);
  const auto violations = DetailOf<google::rpc::BadRequest>(error);
  RestResponse response{StatusFor(error), "application/problem+json"};
  Json fields = Json::array();
  for (const auto& violation : violations.field_violations())
    fields.push_back({{"field", violation.field()}, {"description", violation.description()}});
  response.body = Json{
      {"type", "about:blank"},
      {"title", PhraseOf(response.status)},
      {"status", response.status},
      {"detail", error.message()},
      {"code", absl::StatusCodeToString(error.code())},
      {"reason", info.reason()},
      {"metadata",
       std::map<std::string, std::string>(info.metadata().begin(), info.metadata().end())},
      {"invalid_fields",
       fields}}.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (response.status == 429 || response.status == 503) {
    response.headers.emplace_back(
        "Retry-After",
        absl::StrCat(absl::ToInt64Seconds(absl::Ceil(RetryDelayOf(error), absl::Seconds(1)))));
  }
  return response;
}

std::string_view PhraseOf(int status) {
  namespace http = boost::beast::http;
  return status == 499 ? "Client Closed Request"
                       : std::string_view(http::obsolete_reason(static_cast<http::status>(status)));
}

}  // namespace oncepay
