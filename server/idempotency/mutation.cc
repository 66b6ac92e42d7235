#include "idempotency/mutation.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "google/protobuf/util/message_differencer.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

absl::StatusOr<std::vector<std::string_view>> DifferingFields(const Mutation& mutation,
                                                              const KeyRecord& record) {
  std::vector<std::string_view> names;
  if (record.request == mutation.proposal.request) return names;
  const google::protobuf::Message& request = *mutation.request;
  const std::unique_ptr<google::protobuf::Message> first(request.New());
  if (!first->ParseFromString(record.request))
    return absl::InternalError("a stored request is corrupt");
  for (int i = 0; i < request.GetDescriptor()->field_count(); ++i) {
    const auto* field = request.GetDescriptor()->field(i);
    if (field->name() != mutation.defaulted_field &&
        !google::protobuf::util::MessageDifferencer().CompareWithFields(*first, request, {field},
                                                                        {field})) {
      names.push_back(field->name());
    }
  }
  return names;
}

}  // namespace

absl::StatusOr<Answer> Replay(const Mutation& mutation, KeyRecord record) {
  if (mutation.request == nullptr) return Answer{std::move(record), true};
  if (record.voided()) {
    return CallerError(
        absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_VOIDED",
        "This idempotency key was voided, and nothing was done under it. Use a new key.");
  }
  const auto differing = DifferingFields(mutation, record);
  if (!differing.ok()) return differing.status();
  if (differing->empty()) {
    metrics::CountKeyOutcome(metrics::KeyOutcome::kReplayed);
    return Answer{std::move(record), true};
  }
  metrics::CountKeyOutcome(metrics::KeyOutcome::kReused);
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_REUSED",
      absl::StrCat("This idempotency key was used for ", record.resource_id, " with a different ",
                   absl::StrJoin(*differing, ", "),
                   ". Send the same request again, or use a new key."),
      {{"fields", absl::StrJoin(*differing, ",")}, {"resource_id", record.resource_id}});
}

absl::Status KeyMayHaveExpired() {
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_EXPIRED",
      "This call was first sent so long ago that its idempotency key may have expired. "
      "Find out whether it took effect before you send it under a new key.");
}

}  // namespace oncepay
