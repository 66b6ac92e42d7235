#include "oncepay/retry.h"

#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/rpc/error_details.pb.h"

namespace oncepay {
namespace {

constexpr std::string_view kUnknownOutcome = "oncepay/unknown-outcome-key";
constexpr std::string_view kFirstSent = "oncepay/first-sent";

template <typename Detail>
std::optional<Detail> DetailOf(const absl::Status& status) {
  Detail detail;
  const auto payload =
      status.GetPayload(absl::StrCat("type.googleapis.com/", detail.GetTypeName()));
  return payload && detail.ParseFromString(*payload) ? std::optional(detail) : std::nullopt;
}

}  // namespace

std::optional<std::string> UnknownOutcomeKey(const absl::Status& status) {
  const auto key = status.GetPayload(kUnknownOutcome);
  return key ? std::optional(std::string(*key)) : std::nullopt;
}

std::optional<Idempotency> UnknownOutcome(const absl::Status& status) {
  const auto key = UnknownOutcomeKey(status);
  const auto text = status.GetPayload(kFirstSent);
  absl::Time first_sent;
  if (!key || !text ||
      !absl::ParseTime(absl::RFC3339_full, std::string(*text), &first_sent, nullptr))
    return std::nullopt;
  return Idempotency{*key, first_sent};
}

std::string ErrorReason(const absl::Status& status) {
  const auto info = DetailOf<google::rpc::ErrorInfo>(status);
  return info ? info->reason() : "";
}

std::string ErrorDetail(const absl::Status& status, const std::string& name) {
  const auto info = DetailOf<google::rpc::ErrorInfo>(status);
  return info && info->metadata().contains(name) ? info->metadata().at(name) : "";
}

namespace retry {

absl::Status ToStatus(const google::rpc::Status& status) {
  absl::Status converted(static_cast<absl::StatusCode>(status.code()), status.message());
  for (const auto& detail : status.details())
    converted.SetPayload(detail.type_url(), absl::Cord(detail.value()));
  return converted;
}

absl::Status ToStatus(const grpc::Status& status) {
  google::rpc::Status detailed;
  if (!detailed.ParseFromString(status.error_details())) detailed.Clear();
  detailed.set_code(status.error_code());
  detailed.set_message(status.error_message());
  return ToStatus(detailed);
}

bool IsDoubtful(const absl::Status& status) {
  // gRPC itself, when short of memory, may reset a call that the server has begun.
  if (absl::IsResourceExhausted(status))
    return ErrorReason(status).empty() && !absl::StrContains(status.message(), "larger than max");
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status) || absl::IsInternal(status) || absl::IsUnknown(status);
}

bool IsWorthRetrying(const absl::Status& status) {
  return IsDoubtful(status) || DetailOf<google::rpc::RetryInfo>(status).has_value();
}

absl::Status WithUnknownOutcome(absl::Status status, const std::string& key,
                                absl::Time first_sent) {
  // Any other refusal leaves the key free for an earlier attempt that is still on its way.
  const std::string reason = ErrorReason(status);
  if (reason == "IDEMPOTENCY_KEY_VOIDED" || reason == "IDEMPOTENCY_KEY_REUSED") return status;
  status.SetPayload(kUnknownOutcome, absl::Cord(key));
  status.SetPayload(kFirstSent, absl::Cord(absl::FormatTime(first_sent, absl::UTCTimeZone())));
  return status;
}

bool Backoff::SleepAfter(const absl::Status& status) {
  if (!IsWorthRetrying(status)) return false;
  absl::Duration pause = ceiling_ * absl::Uniform(absl::BitGen(), 0.5, 1.0);
  ceiling_ = std::min(ceiling_ * 2, absl::Seconds(2));
  if (const auto pushback = DetailOf<google::rpc::RetryInfo>(status)) {
    pause += absl::Seconds(pushback->retry_delay().seconds()) +
             absl::Nanoseconds(pushback->retry_delay().nanos());
  }
  if (absl::Now() + pause >= deadline_) return false;
  options_->sleep(pause);
  return true;
}

}  // namespace retry

}  // namespace oncepay
