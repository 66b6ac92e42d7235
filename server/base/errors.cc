#include "base/errors.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/pushback.h"
#include "base/text.h"
#include "google/rpc/error_details.pb.h"

namespace oncepay {
namespace {

std::string TypeUrl(const google::protobuf::Message& detail) {
  return absl::StrCat("type.googleapis.com/", detail.GetTypeName());
}

void Attach(const google::protobuf::Message& detail, absl::Status& status) {
  status.SetPayload(TypeUrl(detail), detail.SerializeAsCord());
}

}  // namespace

absl::Status CallerError(absl::StatusCode code, std::string_view reason, std::string_view message,
                         ErrorMetadata metadata) {
  absl::Status status(code, message);
  google::rpc::ErrorInfo info;
  info.set_reason(reason);
  info.set_domain("oncepay");
  for (const auto& [name, value] : metadata) (*info.mutable_metadata())[name] = value;
  Attach(info, status);
  const bool is_passing = absl::IsUnavailable(status) || absl::IsResourceExhausted(status);
  return is_passing ? WithRetryDelay(std::move(status), Pushback::kLeast) : status;
}

absl::Duration RetryDelayOf(const absl::Status& status) {
  const auto retry = DetailOf<google::rpc::RetryInfo>(status);
  return absl::Seconds(retry.retry_delay().seconds()) +
         absl::Nanoseconds(retry.retry_delay().nanos());
}

absl::Status WithRetryDelay(absl::Status status, absl::Duration delay) {
  const timespec parts = absl::ToTimespec(delay);
  google::rpc::RetryInfo retry;
  retry.mutable_retry_delay()->set_seconds(parts.tv_sec);
  retry.mutable_retry_delay()->set_nanos(static_cast<int>(parts.tv_nsec));
  Attach(retry, status);
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  return DetailOf<google::rpc::ErrorInfo>(status).reason();
}

absl::Status ForCaller(const absl::Status& status) {
  if (status.ok() || !ReasonOf(status).empty()) return status;
  if (absl::IsUnavailable(status)) {
    return CallerError(absl::StatusCode::kUnavailable, "DATABASE_UNAVAILABLE",
                       "The database did not answer, so the outcome is unknown. "
                       "Send the call again with the same idempotency key.");
  }
  if (absl::IsAborted(status)) {
    return CallerError(absl::StatusCode::kUnavailable, "DATABASE_BUSY",
                       "Another transaction held this key or payment for too long. "
                       "Send the call again with the same idempotency key.");
  }
  return CallerError(absl::StatusCode::kInternal, "INTERNAL",
                     "The server failed, and the outcome is unknown. "
                     "Send the call again with the same idempotency key.");
}

absl::Status Overloaded() {
  static absl::Mutex mutex(absl::kConstInit);
  static Pushback pushback;
  absl::Status status =
      CallerError(absl::StatusCode::kResourceExhausted, "OVERLOADED",
                  "The server has too many calls waiting. Send the call again after a pause.");
  const absl::MutexLock lock(mutex);
  return WithRetryDelay(std::move(status), pushback.Next(absl::Now()));
}

absl::Status Draining() {
  return CallerError(absl::StatusCode::kUnavailable, "SERVER_DRAINING",
                     "This replica is shutting down. Send the call again.");
}

absl::Status Cancelled() {
  return CallerError(absl::StatusCode::kCancelled, "CALL_CANCELLED", "The call was cancelled.");
}

absl::Status DeadlinePassed() {
  return CallerError(absl::StatusCode::kDeadlineExceeded, "DEADLINE_PASSED",
                     "The deadline passed before the call reached the database. "
                     "Send it again with the same idempotency key.");
}

absl::Status NotFound(std::string_view resource) {
  return CallerError(
      absl::StatusCode::kNotFound,
      absl::StrCat(absl::StrReplaceAll(absl::AsciiStrToUpper(resource), {{" ", "_"}}),
                   "_NOT_FOUND"),
      absl::StrCat("You have no ", resource, " with that id."));
}

void Violations::Add(std::string_view field, std::string_view problem) {
  entries_.emplace_back(field, problem);
}

std::string TextProblem(std::string_view text, size_t most_characters) {
  if (const size_t length = CountCharacters(text); length > most_characters) {
    return absl::StrCat("must have at most ", most_characters, " characters, not ", length);
  }
  return absl::StrContains(text, '\0') ? "must not contain a NUL character" : "";
}

void Violations::CheckText(std::string_view field, std::string_view text, size_t most_characters) {
  if (const std::string problem = TextProblem(text, most_characters); !problem.empty())
    Add(field, problem);
}

void Violations::CheckTime(std::string_view field, const google::protobuf::Timestamp& time) {
  if (!IsValid(time)) Add(field, "must be a time in the years 1 to 9999");
}

void Violations::CheckRequiredText(std::string_view field, std::string_view text,
                                   size_t most_characters) {
  if (absl::StripAsciiWhitespace(text).empty()) {
    Add(field, "is required and must not be blank");
  } else {
    CheckText(field, text, most_characters);
  }
}

void Violations::CheckPositive(std::string_view field, int64_t number) {
  if (number <= 0) Add(field, "must be greater than zero");
}

absl::Status Violations::ToStatus() const {
  if (empty()) return absl::OkStatus();
  google::rpc::BadRequest details;
  for (const auto& [field, problem] : entries_) {
    auto& violation = *details.add_field_violations();
    violation.set_field(field);
    violation.set_description(problem);
  }
  absl::Status status =
      CallerError(absl::StatusCode::kInvalidArgument, "INVALID_FIELD",
                  absl::StrCat(absl::StrJoin(entries_, "; ", absl::PairFormatter(" ")), "."));
  Attach(details, status);
  return status;
}

absl::Status InvalidField(std::string_view field, std::string_view problem) {
  Violations violations;
  violations.Add(field, problem);
  return violations.ToStatus();
}

}  // namespace oncepay
