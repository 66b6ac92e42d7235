// Errors that callers may see. Only a status made here, with a reason, reaches them as written.

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/timestamps.h"

namespace oncepay {

using ErrorMetadata = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// An error with a google.rpc.ErrorInfo. UNAVAILABLE and RESOURCE_EXHAUSTED get a RetryInfo too.
absl::Status CallerError(absl::StatusCode code, std::string_view reason, std::string_view message,
                         ErrorMetadata metadata = {});

// One of a CallerError's details, such as its google.rpc.ErrorInfo; empty if it has none.
template <typename Detail>
Detail DetailOf(const absl::Status& status) {
  Detail detail;
  const auto payload =
      status.GetPayload(std::string("type.googleapis.com/").append(detail.GetTypeName()));
  return payload && detail.ParseFromString(*payload) ? detail : Detail();
}

// The reason of a CallerError; empty for any other status.
std::string ReasonOf(const absl::Status& status);

// `status` if it is a CallerError, else one of the same kind that gives nothing away.
absl::Status ForCaller(const absl::Status& status);

// The delay in a CallerError's RetryInfo.
absl::Duration RetryDelayOf(const absl::Status& status);
absl::Status WithRetryDelay(absl::Status status, absl::Duration delay);

// Its delay grows with how often it has been called of late.
absl::Status Overloaded();
absl::Status Draining();
absl::Status Cancelled();
absl::Status DeadlinePassed();
absl::Status NotFound(std::string_view resource);

// For operators: INVALID_ARGUMENT with the message of the first fault that holds; or OK.
inline absl::Status RefuseFirst(std::initializer_list<std::pair<bool, std::string_view>> faults) {
  for (const auto& [holds, message] : faults) {
    if (holds) return absl::InvalidArgumentError(message);
  }
  return absl::OkStatus();
}

// What is wrong with a text, as the end of a sentence that starts with its field; or empty.
std::string TextProblem(std::string_view text, size_t most_characters);

// Collects bad fields, so that one error can list them all.
class Violations {
 public:
  void Add(std::string_view field, std::string_view problem);

  // Each of these adds a violation unless the value is as its name says.
  void CheckText(std::string_view field, std::string_view text, size_t most_characters);
  void CheckRequiredText(std::string_view field, std::string_view text, size_t most_characters);
  void CheckPositive(std::string_view field, int64_t number);
  void CheckTime(std::string_view field, const google::protobuf::Timestamp& time);

  bool empty() const { return entries_.empty(); }

  // OK, or INVALID_FIELD with a google.rpc.BadRequest.
  absl::Status ToStatus() const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

absl::Status InvalidField(std::string_view field, std::string_view problem);

}  // namespace oncepay
