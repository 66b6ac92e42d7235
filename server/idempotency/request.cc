#include "idempotency/request.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "google/protobuf/util/message_differencer.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

using google::protobuf::Message;

absl::StatusOr<std::unique_ptr<Message>> Parse(const google::protobuf::Descriptor& type,
                                               std::string_view serialized) {
  std::unique_ptr<Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  if (!message->ParseFromString(serialized))
    return absl::InternalError("a stored request is corrupt");
  return message;
}

}  // namespace

Request::Request(Caller from, std::optional<Key> under, const Message& normalized,
                 std::optional<std::string_view> defaulted_field)
    : Mutation(std::move(from), std::move(under)),
      type_(*normalized.GetDescriptor()),
      serialized_(normalized.SerializeAsString()),
      defaulted_field_(defaulted_field) {}

void Request::Conclude(absl::StatusOr<Committed> outcome) { reply(ToAnswer(std::move(outcome))); }

absl::StatusOr<Answer> Request::ToAnswer(absl::StatusOr<Committed> outcome) const {
  ABSL_RETURN_IF_ERROR(outcome.status());
  auto& [record, by_this_call] = *outcome;
  auto* used = std::get_if<Used>(&record.content);
  if (used == nullptr) {
    return CallerError(
        absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_VOIDED",
        "This idempotency key was voided, and nothing was done under it. Use a new key.");
  }
  if (!by_this_call) {
    ABSL_RETURN_IF_ERROR(CheckEqualTo(*used));
  }
  metrics::CountKeyOutcome(by_this_call ? metrics::KeyOutcome::kCreated
                                        : metrics::KeyOutcome::kReplayed);
  return Answer{std::move(used->answer), record.create_time,
                key ? std::optional(record.expire_time) : std::nullopt, !by_this_call};
}

absl::Status Request::CheckEqualTo(const Used& first) const {
  if (first.request == serialized_) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const auto stored, Parse(type_, first.request));
  ABSL_ASSIGN_OR_RETURN(const auto sent, Parse(type_, serialized_));
  std::vector<std::string_view> differing;
  for (int i = 0; i < type_.field_count(); ++i) {
    const auto* field = type_.field(i);
    // The differencer takes an absent field for a zero.
    const auto is_in = [&](const Message& message) {
      return field->has_presence() && message.GetReflection()->HasField(message, field);
    };
    if (field->name() != defaulted_field_ &&
        std::ranges::count(first.erased_fields, field->name()) == 0 &&
        (is_in(*stored) != is_in(*sent) ||
         !google::protobuf::util::MessageDifferencer().CompareWithFields(*stored, *sent, {field},
                                                                         {field}))) {
      differing.push_back(field->name());
    }
  }
  if (!stored->GetReflection()->GetUnknownFields(*stored).empty())
    differing.emplace_back("(a field of a later release)");
  if (differing.empty()) return absl::OkStatus();
  metrics::CountKeyOutcome(metrics::KeyOutcome::kReused);
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_REUSED",
      absl::StrCat("The first request under this idempotency key took effect, on ",
                   first.resource_id, ". This one has a different ", absl::StrJoin(differing, ", "),
                   " and did nothing. Read that resource before you go on: under another key, "
                   "this request would take effect as well."),
      {{"fields", absl::StrJoin(differing, ",")}, {"resource_id", first.resource_id}});
}

}  // namespace oncepay
