#include "payments/rows.h"

#include <nlohmann/json.hpp>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "domain/transition.h"
#include "payments/payments_sql.h"

namespace oncepay {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Timestamp;
using enum Fields;

// A field of a resource, and the column that holds it. Its type decides how it is stored.
struct Field {
  const char* column;
  // Empty: as the column.
  const char* path = "";
  Fields written = kAll;
  bool is_null_if_empty = false;
};

// The one place that says how each is stored. A create writes the kGiven fields, and a transition
// the kChanging ones.
constexpr auto kPaymentFields = std::to_array<Field>({
    {"id", "", kGiven},
    {"amount", "", kGiven},
    {"currency", "", kGiven},
    {"description", "", kGiven},
    {"metadata", "", kGiven},
    {"reference", "", kGiven, true},
    {"manual_capture", "capture_method", kGiven},
    {"status"},
    {"processor"},
    {"account", "", kAll, true},
    {"authorizes_first"},
    {"attempts"},
    {"fallbacks"},
    {"payment_method"},
    {"customer"},
    {"return_url"},
    {"off_session"},
    {"hosted_page"},
    {"action_timeout"},
    {"payer", "", kAll, true},
    {"save_payment_method"},
    {"verify_only", "", kGiven},
    {"page_reference", "", kChanging, true},
    {"saved_method", "", kChanging, true},
    {"method_type", "method_summary.type", kChanging, true},
    {"method_brand", "method_summary.brand", kChanging, true},
    {"method_last4", "method_summary.last4", kChanging, true},
    {"method_expiry_month", "method_summary.expiry_month", kChanging, true},
    {"method_expiry_year", "method_summary.expiry_year", kChanging, true},
    {"processor_reference", "", kChanging},
    {"captured_amount", "", kChanging},
    {"refunded_amount", "", kChanging},
    {"pending_refund_amount", "", kChanging},
    {"disputed_amount", "", kChanging},
    {"failure_code", "", kChanging},
    {"failure_message", "", kChanging},
    {"failure_advice", "", kChanging, true},
    {"action_url", "next_action.redirect_url", kChanging, true},
    {"action_expires_at", "next_action.expire_time", kChanging},
    {"captured_at", "capture_time", kChanging},
    {"capture_expires_at", "capture_expire_time", kChanging},
    {"charge_expires_at", "charge_expire_time", kChanging},
    {"redacted_at", "redact_time", kChanging},
    {"created_at", "create_time", kChanging},
    {"updated_at", "update_time", kChanging},
});
constexpr auto kRefundFields = std::to_array<Field>({
    {"id"},
    {"payment_id"},
    {"amount"},
    {"currency"},
    {"reference", "", kAll, true},
    {"status"},
    {"failure_code"},
    {"failure_message"},
    {"external"},
    {"processor_reference"},
    {"reason"},
    {"metadata"},
    {"actor"},
    {"created_at", "create_time"},
    {"updated_at", "update_time"},
});
constexpr auto kDisputeFields = std::to_array<Field>({
    {"id"},
    {"payment_id"},
    {"amount"},
    {"withdrawn_amount"},
    {"currency"},
    {"reason"},
    {"status"},
    {"inquiry"},
    {"processor_reference"},
    {"evidence_due_at", "evidence_due_time"},
    {"created_at", "create_time"},
    {"updated_at", "update_time"},
});

constexpr auto kSavedMethodFields = std::to_array<Field>({
    {"id"},
    {"payer", "", kAll, true},
    {"account"},
    {"summary"},
    {"created_at", "create_time"},
    {"updated_at", "update_time"},
});

// Carries one field between messages and rows.
class Codec {
 public:
  Codec(const google::protobuf::Descriptor& type, const Field& stored) : stored_(stored) {
    for (const std::string_view name :
         absl::StrSplit(*stored.path == '\0' ? stored.column : stored.path, '.')) {
      parent_ = field_;
      field_ = (parent_ == nullptr ? &type : parent_->message_type())->FindFieldByName(name);
    }
    // Any other type needs a case of its own in Read and Write.
    ABSL_CHECK(field_->name() == "metadata" || IsJson() ||
               (!field_->is_repeated() && (field_->message_type() != nullptr ||
                                           field_->type() == FieldDescriptor::TYPE_ENUM ||
                                           field_->type() == FieldDescriptor::TYPE_STRING ||
                                           field_->type() == FieldDescriptor::TYPE_INT32 ||
                                           field_->type() == FieldDescriptor::TYPE_INT64 ||
                                           field_->type() == FieldDescriptor::TYPE_BOOL)));
    if (field_->enum_type() == nullptr || field_->name() == "capture_method") return;
    prefix_ = absl::StripSuffix(field_->enum_type()->value(0)->name(), "UNSPECIFIED");
    // The others are plain text.
    if (field_->name() == "status" && &type != pb::Dispute::descriptor())
      sql_type_ = absl::AsciiStrToLower(type.name()) + "_status";
  }

  bool IsAmong(Fields fields) const {
    return (static_cast<int>(fields) & static_cast<int>(stored_.written)) != 0;
  }

  void Read(const Row& row, Message& resource) const {
    const char* column = stored_.column;
    const bool may_be_null = stored_.is_null_if_empty || field_->message_type() != nullptr;
    if (may_be_null && !row.TextOrNull(column)) return;
    Message* message = parent_ == nullptr
                           ? &resource
                           : resource.GetReflection()->MutableMessage(&resource, parent_);
    const google::protobuf::Reflection& in = *message->GetReflection();
    switch (field_->cpp_type()) {
      case FieldDescriptor::CPPTYPE_STRING:
        return in.SetString(message, field_, row.String(column));
      case FieldDescriptor::CPPTYPE_INT32:
        return in.SetInt32(message, field_, static_cast<int>(row.Int(column)));
      case FieldDescriptor::CPPTYPE_INT64:
        return in.SetInt64(message, field_, row.Int(column));
      case FieldDescriptor::CPPTYPE_BOOL:
        return in.SetBool(message, field_, row.Bool(column));
      case FieldDescriptor::CPPTYPE_ENUM:
        return in.SetEnumValue(message, field_, ReadEnum(row));
      default:
        if (field_->is_map()) return ReadMetadata(row, *message);
        if (IsJson()) return ReadJson(row, *message);
        in.MutableMessage(message, field_)->CopyFrom(ToTimestamp(row.Time(column)));
    }
  }

  void Write(std::string_view table, const std::vector<const Message*>& resources,
             Params& params) const {
    using In = google::protobuf::Reflection;
    const auto add = [&](const auto& get, std::string_view sql_type = "") {
      const auto value = [&](const Message* resource) {
        const Message& message = parent_ == nullptr
                                     ? *resource
                                     : resource->GetReflection()->GetMessage(*resource, parent_);
        return get(*message.GetReflection(), message);
      };
      params.SetTable(table, resources, Column(stored_.column, value)).MarkStored(sql_type);
    };
    std::string scratch;
    switch (field_->cpp_type()) {
      case FieldDescriptor::CPPTYPE_STRING:
        return add([&](const In& in, const Message& message) -> std::optional<std::string_view> {
          const std::string& text = in.GetStringReference(message, field_, &scratch);
          if (text.empty() && stored_.is_null_if_empty) return std::nullopt;
          return text;
        });
      case FieldDescriptor::CPPTYPE_INT32:
        return add([&](const In& in, const Message& message) -> std::optional<int64_t> {
          const int number = in.GetInt32(message, field_);
          if (number == 0 && stored_.is_null_if_empty) return std::nullopt;
          return number;
        });
      case FieldDescriptor::CPPTYPE_INT64:
        return add(
            [&](const In& in, const Message& message) { return in.GetInt64(message, field_); });
      case FieldDescriptor::CPPTYPE_BOOL:
        return add(
            [&](const In& in, const Message& message) { return in.GetBool(message, field_); });
      case FieldDescriptor::CPPTYPE_ENUM:
        if (prefix_.empty()) {
          return add([&](const In& in, const Message& message) {
            return in.GetEnumValue(message, field_) == pb::CAPTURE_METHOD_MANUAL;
          });
        }
        return add(
            [&](const In& in, const Message& message) -> std::optional<std::string_view> {
              if (in.GetEnumValue(message, field_) == 0) return std::nullopt;
              return std::string_view(in.GetEnum(message, field_)->name()).substr(prefix_.size());
            },
            sql_type_);
      default:
        if (field_->is_map()) {
          return add(
              [&](const In& /*in*/, const Message& message) {
                const MetadataMap& metadata = MetadataOf(message);
                return metadata.empty() ? std::nullopt : std::optional(ToJsonObject(metadata));
              },
              "jsonb");
        }
        if (IsJson())
          return add([&](const In& /*in*/, const Message& message) { return JsonOf(message); },
                     "jsonb");
        return add([&](const In& in, const Message& message) -> std::optional<absl::Time> {
          if (!in.HasField(message, field_)) return std::nullopt;
          return ToTime(static_cast<const Timestamp&>(in.GetMessage(message, field_)));
        });
    }
  }

 private:
  bool IsJson() const {
    return !field_->is_map() && field_->message_type() != nullptr &&
           field_->message_type() != Timestamp::descriptor();
  }

  // ReadPayment makes such a list anew, so a plain charge stores none.
  static bool HasOnlyItsOwnAttempt(const pb::Payment& payment) {
    return !payment.authorizes_first() &&
           ToTime(payment.attempts(0).create_time()) == ToTime(payment.create_time());
  }

  std::optional<std::string> JsonOf(const Message& resource) const {
    const google::protobuf::Reflection& in = *resource.GetReflection();
    if (!field_->is_repeated()) return ToJsonIfSet(in.GetMessage(resource, field_));
    const int size = in.FieldSize(resource, field_);
    if (size == 0 || (field_->name() == "attempts" &&
                      HasOnlyItsOwnAttempt(static_cast<const pb::Payment&>(resource))))
      return std::nullopt;
    std::string json;
    for (int i = 0; i < size; ++i)
      absl::StrAppend(&json, i == 0 ? "[" : ",",
                      ToJson(in.GetRepeatedMessage(resource, field_, i), /*with_zeros=*/false));
    return json + "]";
  }

  void ReadJson(const Row& row, Message& resource) const {
    const std::unique_ptr<Message> part(resource.New());
    const std::string json =
        absl::StrCat("{\"", field_->name(), "\":", row.Text(stored_.column), "}");
    if (!google::protobuf::json::JsonStringToMessage(json, part.get()).ok())
      throw UnreadableRow(stored_.column, "has a form that this release does not know");
    resource.MergeFrom(*part);
  }

  static const MetadataMap& MetadataOf(const Message& resource) {
    if (const auto* refund = google::protobuf::DynamicCastMessage<pb::Refund>(&resource))
      return refund->metadata();
    return google::protobuf::DynamicCastMessage<pb::Payment>(resource).metadata();
  }

  void ReadMetadata(const Row& row, Message& resource) const {
    const auto metadata =
        nlohmann::json::parse(row.Text(stored_.column), nullptr, /*allow_exceptions=*/false);
    if (!metadata.is_object()) throw UnreadableRow(stored_.column, "is not an object");
    auto* refund = google::protobuf::DynamicCastMessage<pb::Refund>(&resource);
    MetadataMap& map =
        refund != nullptr
            ? *refund->mutable_metadata()
            : *google::protobuf::DynamicCastMessage<pb::Payment>(resource).mutable_metadata();
    for (const auto& [name, value] : metadata.items()) {
      if (!value.is_string()) throw UnreadableRow(stored_.column, "has a value that is not text");
      map[name] = value.get<std::string>();
    }
  }

  int ReadEnum(const Row& row) const {
    if (prefix_.empty())
      return row.Bool(stored_.column) ? pb::CAPTURE_METHOD_MANUAL : pb::CAPTURE_METHOD_AUTOMATIC;
    if (const auto* value =
            field_->enum_type()->FindValueByName(prefix_ + row.String(stored_.column)))
      return value->number();
    throw UnreadableRow(stored_.column, "has a value that this release does not know");
  }

  Field stored_;
  const FieldDescriptor* parent_ = nullptr;
  const FieldDescriptor* field_ = nullptr;
  // Of an enum.
  std::string prefix_;
  std::string sql_type_;
};

const std::vector<Codec>& CodecsOf(const Message& resource) {
  static const auto& all = *[] {
    auto* made = new absl::flat_hash_map<const google::protobuf::Descriptor*, std::vector<Codec>>;
    const auto add = [&](const google::protobuf::Descriptor* type, std::span<const Field> fields) {
      for (const Field& field : fields) (*made)[type].emplace_back(*type, field);
    };
    add(pb::Payment::descriptor(), kPaymentFields);
    add(pb::Refund::descriptor(), kRefundFields);
    add(pb::Dispute::descriptor(), kDisputeFields);
    add(pb::SavedMethod::descriptor(), kSavedMethodFields);
    return made;
  }();
  return all.at(resource.GetDescriptor());
}

template <typename Resource>
Resource ReadResource(const Row& row) {
  Resource resource;
  for (const Codec& codec : CodecsOf(resource)) codec.Read(row, resource);
  return resource;
}

absl::StatusOr<Holders> FindHolders(Session& session, std::string_view statement,
                                    const std::vector<OwnedId>& references) {
  Holders holders;
  if (references.empty()) return holders;
  ABSL_RETURN_IF_ERROR(session.Run(statement, Wanted(references), [&](const Row& row) {
    holders[references[row.Index(references.size())]] = row.Text("id");
  }));
  return holders;
}

}  // namespace

Params Wanted(const std::vector<OwnedId>& ids) {
  Params params;
  params.SetTable("wanted", ids, Column("user_id", &OwnedId::first),
                  Column("id", &OwnedId::second));
  return params;
}

pb::Payment ReadPayment(const Row& row) {
  auto payment = ReadResource<pb::Payment>(row);
  // Release 0.1.0 left this in place when it captured a hold.
  if (payment.has_capture_time()) payment.clear_capture_expire_time();
  if (payment.account().empty()) payment.set_account(payment.processor());
  ListOnlyAttempt(payment);
  StampAttempts(payment, ToTime(payment.create_time()));
  return payment;
}

pb::Refund ReadRefund(const Row& row) { return ReadResource<pb::Refund>(row); }

pb::Dispute ReadDispute(const Row& row) { return ReadResource<pb::Dispute>(row); }

pb::SavedMethod ReadSavedMethod(const Row& row) { return ReadResource<pb::SavedMethod>(row); }

void SetFields(std::string_view table, const std::vector<const Message*>& resources, Fields fields,
               Params& params) {
  for (const Codec& codec : CodecsOf(*resources.at(0))) {
    if (codec.IsAmong(fields)) codec.Write(table, resources, params);
  }
}

std::string ToJsonObject(const MetadataMap& metadata) {
  auto json = nlohmann::json::object();
  for (const auto& [name, value] : metadata) json[name] = value;
  return json.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

absl::StatusOr<Holders> FindPaymentHolders(Session& session,
                                           const std::vector<OwnedId>& references) {
  return FindHolders(session, payments_sql::kPaymentHolders, references);
}

absl::StatusOr<Holders> FindRefundHolders(Session& session,
                                          const std::vector<OwnedId>& references) {
  return FindHolders(session, payments_sql::kRefundHolders, references);
}

}  // namespace oncepay
