#include "transport/http/request_json.h"

#include <utf8_validity.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/limits.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/util/message_differencer.h"
#include "transport/http/problem.h"

namespace oncepay {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

const Field* FieldNamed(const Descriptor& type, std::string_view name) {
  const Field* field = type.FindFieldByName(name);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(name);
}

bool IsTime(const Field& field) {
  return field.message_type() == google::protobuf::Timestamp::descriptor();
}

bool IsDuration(const Field& field) {
  return field.message_type() == google::protobuf::Duration::descriptor();
}

bool IsInteger(const Field& field) {
  return field.cpp_type() == Field::CPPTYPE_INT64 || field.cpp_type() == Field::CPPTYPE_INT32;
}

// A caller's name for something, fit to be quoted back.
std::string Shown(std::string_view name) {
  return std::string(name.substr(0, utf8_range::SpanStructurallyValid(name.substr(0, 80))));
}

absl::Status UnknownField(const std::string& path) {
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "UNKNOWN_FIELD",
      absl::StrCat("This server knows no field \"", path,
                   "\" here, so it did nothing. Check the spelling in /openapi.json."),
      {{"fields", path}});
}

// Why a value does not fit a field, as the end of a sentence.
std::string Expectation(const Field& field) {
  if (IsTime(field)) return "must be an RFC 3339 time such as 2026-01-31T09:30:00Z";
  if (IsDuration(field)) return "must be a number of seconds with its unit, such as \"3600s\"";
  if (IsInteger(field)) {
    return absl::StrCat(
        "must be a whole number of at most ",
        field.cpp_type() == Field::CPPTYPE_INT64 ? INT64_MAX : INT32_MAX,
        ", with no point or exponent",
        field.name().ends_with("amount") ? ", in minor units: 1999 is 19.99 USD" : "");
  }
  if (const auto* choices = field.enum_type()) {
    std::vector<std::string_view> names;
    for (int i = 1; i < choices->value_count(); ++i) names.push_back(choices->value(i)->name());
    return "must be one of " + absl::StrJoin(names, ", ");
  }
  if (field.message_type() != nullptr) return "must be an object";
  return field.cpp_type() == Field::CPPTYPE_BOOL ? "must be true or false" : "must be a string";
}

bool FitsInteger(const Field& field, int64_t number) {
  return field.cpp_type() == Field::CPPTYPE_INT64 ||
         ((IsInteger(field) || field.enum_type() != nullptr) && std::in_range<int32_t>(number));
}

bool FitsText(const Field& field, const std::string& text) {
  if (IsInteger(field)) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() && FitsInteger(field, number);
  }
  if (google::protobuf::Duration duration; IsDuration(field))
    return google::protobuf::json::JsonStringToMessage(Json(text).dump(), &duration).ok();
  if (absl::Time time; IsTime(field))
    return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr);
  if (field.enum_type() != nullptr)
    return field.enum_type()->FindValueByName(absl::AsciiStrToUpper(text)) != nullptr;
  return field.cpp_type() == Field::CPPTYPE_STRING;
}

// Follows the text through the message's type, and stops at the first fault. It builds nothing, so
// a text that would take much memory is refused before it does.
class Checker final : public Json::json_sax_t {
 public:
  explicit Checker(const Descriptor& root) : root_(root) {}
  const absl::Status& fault() const { return fault_; }

  bool null() override {
    return Value(
        [&](const Field& field) {
          return levels_.back().type != nullptr &&
                 (!field.has_presence() || field.message_type() != nullptr);
        },
        /*may_be_whole_list=*/true);
  }
  bool boolean(bool /*value*/) override {
    return Value([](const Field& field) { return field.cpp_type() == Field::CPPTYPE_BOOL; });
  }
  bool number_integer(int64_t value) override {
    return Value([=](const Field& field) { return FitsInteger(field, value); });
  }
  bool number_unsigned(uint64_t value) override {
    return std::in_range<int64_t>(value) ? number_integer(static_cast<int64_t>(value)) : Misfit();
  }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return Misfit(); }
  bool binary(Json::binary_t& /*value*/) override { return Misfit(); }
  bool string(std::string& value) override {
    return Value([&](const Field& field) { return FitsText(field, value); });
  }

  bool start_object(size_t /*size*/) override {
    if (levels_.empty()) return Open({.type = &root_});
    const Level& level = levels_.back();
    if (level.type != nullptr && level.field->is_map())
      return Open({.field = level.field->message_type()->map_value()});
    return Value([](const Field& field) {
             return field.message_type() != nullptr && !IsTime(field) && !IsDuration(field);
           }) &&
           Open({.type = level.field->message_type()});
  }
  bool start_array(size_t /*size*/) override {
    if (levels_.empty() || levels_.back().type == nullptr) return Misfit();
    const Field* field = levels_.back().field;
    return field->is_repeated() && !field->is_map() ? Open({.field = field, .is_list = true})
                                                    : Misfit();
  }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    level.name = name;
    if (level.type != nullptr) {
      level.field = FieldNamed(*level.type, name);
      if (level.field == nullptr) return Fail(UnknownField(Path()));
      level.name = level.field->name();
    }
    return level.names.insert(level.name).second ||
           Fail(InvalidField(Path(), "is given more than once"));
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow) return Misfit();
    return Fail(Malformed(absl::StrCat("The body is not JSON in UTF-8: see byte ", position, ".")));
  }

 private:
  // An open message (which has a type), map or list.
  struct Level {
    const Descriptor* type = nullptr;
    // What the next value is for.
    const Field* field = nullptr;
    bool is_list = false;
    size_t entries = 0;
    std::string name;
    absl::flat_hash_set<std::string> names;
  };

  template <typename Fits>
  bool Value(const Fits& fits, bool may_be_whole_list = false) {
    if (levels_.empty()) return Fail(Malformed("The body must be a JSON object."));
    Level& level = levels_.back();
    if (++level.entries > limits::kJsonEntries || ++values_ > limits::kJsonValues)
      return Fail(InvalidField(Path(), "is one entry too many"));
    if (level.type != nullptr && level.field->is_repeated() && !may_be_whole_list)
      return Fail(
          InvalidField(Path(), level.field->is_map() ? "must be an object" : "must be a list"));
    return fits(*level.field) || Fail(InvalidField(Path(), Expectation(*level.field)));
  }
  bool Misfit() {
    return Value([](const Field&) { return false; });
  }

  bool Open(Level level) {
    levels_.push_back(std::move(level));
    return levels_.size() <= limits::kJsonDepth ||
           Fail(Malformed("The body is nested too deeply."));
  }
  bool Close() {
    levels_.pop_back();
    return true;
  }
  bool Fail(absl::Status fault) {
    fault_ = std::move(fault);
    return false;
  }

  std::string Path() const {
    std::string path;
    for (const Level& level : levels_) {
      level.is_list ? absl::StrAppend(&path, "[", level.entries - 1, "]")
                    : absl::StrAppend(&path, path.empty() ? "" : ".", Shown(level.name));
    }
    return path;
  }

  const Descriptor& root_;
  std::vector<Level> levels_;
  size_t values_ = 0;
  absl::Status fault_;
};

// Protobuf would take it for no filter, so an empty form field would select everything.
absl::Status CheckNotBlank(const Field& field, std::string_view value) {
  return absl::StripAsciiWhitespace(value).empty() && field.name() != "page_token"
             ? InvalidField(field.name(), "must not be blank")
             : absl::OkStatus();
}

// A parameter as a JSON object of one member.
absl::StatusOr<std::string> ToMember(const Field& field, const std::string& given) {
  if (!utf8_range::IsStructurallyValid(given)) return InvalidField(field.name(), "must be UTF-8");
  ABSL_RETURN_IF_ERROR(CheckNotBlank(field, given));
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
  Json value = field.cpp_type() == Field::CPPTYPE_STRING ? given : absl::AsciiStrToUpper(word);
  if (field.cpp_type() == Field::CPPTYPE_BOOL && (word == "true" || word == "false"))
    value = word == "true";
  if (IsDuration(field)) value = word;
  // The + of a time zone, unescaped, has become a space.
  if (IsTime(field)) value = absl::StrReplaceAll(value.get<std::string>(), {{" ", "+"}});
  return Json{{field.name(), field.is_repeated() ? Json::array({value}) : value}}.dump();
}

// Takes a parameter `map[NAME]` or `map.NAME`. False if it is not one.
absl::StatusOr<bool> ReadMapEntry(std::string_view name, const std::string& value,
                                  Message& request) {
  const size_t end = name.find_first_of("[.");
  const Field* field = FieldNamed(*request.GetDescriptor(), name.substr(0, end));
  if (field == nullptr || !field->is_map()) return false;
  std::string_view entry = end == std::string_view::npos ? "" : name.substr(end + 1);
  if (end == std::string_view::npos || (name[end] == '[' && !absl::ConsumeSuffix(&entry, "]")))
    return InvalidField(field->name(),
                        absl::StrCat("must be given as ", field->name(), "[NAME]=VALUE"));
  if (!utf8_range::IsStructurallyValid(entry) || !utf8_range::IsStructurallyValid(value))
    return InvalidField(field->name(), "must be UTF-8");
  ABSL_RETURN_IF_ERROR(CheckNotBlank(*field, value));
  const auto& reflection = *request.GetReflection();
  const Descriptor& pair = *field->message_type();
  for (const Message& earlier : reflection.GetRepeatedFieldRef<Message>(request, field)) {
    if (earlier.GetReflection()->GetString(earlier, pair.map_key()) != entry) continue;
    if (earlier.GetReflection()->GetString(earlier, pair.map_value()) == value) return true;
    return InvalidField(field->name(), "has a name more than once, with different values");
  }
  Message& added = *reflection.AddMessage(&request, field);
  added.GetReflection()->SetString(&added, pair.map_key(), std::string(entry));
  added.GetReflection()->SetString(&added, pair.map_value(), value);
  return true;
}

}  // namespace

absl::Status ReadJson(std::string_view json, Message& request) {
  json = absl::StripPrefix(json, "\xEF\xBB\xBF");
  if (absl::StripAsciiWhitespace(json).empty()) return absl::OkStatus();
  Checker checker(*request.GetDescriptor());
  if (!Json::sax_parse(json, &checker)) return checker.fault();
  if (google::protobuf::json::JsonStringToMessage(json, &request,
                                                  {.case_insensitive_enum_parsing = true})
          .ok())
    return absl::OkStatus();
  return Malformed("The request is not ProtoJSON. A time must look like 2026-01-31T09:30:00Z.");
}

absl::Status ReadParameters(const Form& parameters, Message& request) {
  absl::flat_hash_set<const Field*> seen;
  for (const auto& [name, value] : parameters) {
    ABSL_ASSIGN_OR_RETURN(const bool is_entry, ReadMapEntry(name, value, request));
    if (is_entry) continue;
    const Field* field = FieldNamed(*request.GetDescriptor(), name);
    if (field == nullptr) return UnknownField(Shown(name));
    ABSL_ASSIGN_OR_RETURN(const std::string member, ToMember(*field, value));
    const std::unique_ptr<Message> part(request.New());
    ABSL_RETURN_IF_ERROR(ReadJson(member, *part));
    if (!field->is_repeated() &&
        (!seen.insert(field).second || request.GetReflection()->HasField(request, field)) &&
        !google::protobuf::util::MessageDifferencer().CompareWithFields(request, *part, {field},
                                                                        {field}))
      return InvalidField(field->name(), "is given more than once, with different values");
    request.MergeFrom(*part);
  }
  return absl::OkStatus();
}

}  // namespace oncepay
