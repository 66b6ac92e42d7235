#include "transport/http/binding.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/api/annotations.pb.h"

namespace oncepay {
namespace {

// The path without its `:verb`, and that. So `{id}` never swallows a verb.
std::pair<std::string_view, std::string_view> SplitVerb(std::string_view path) {
  const size_t colon = std::min(path.find(':', path.rfind('/')), path.size());
  return {path.substr(0, colon), path.substr(colon)};
}

// Empty for a literal.
std::string_view FieldIn(std::string_view segment) {
  return segment.starts_with('{') ? segment.substr(1, segment.size() - 2) : "";
}

}  // namespace

Binding::Binding(const google::protobuf::MethodDescriptor& method)
    : creates_one_(method.name().starts_with("Create")), waits_(method.name().starts_with("Wait")) {
  const google::api::HttpRule& rule = method.options().GetExtension(google::api::http);
  const auto* chosen = google::api::HttpRule::descriptor()->FindFieldByNumber(rule.pattern_case());
  has_body_ = !rule.body().empty();
  ABSL_CHECK(chosen != nullptr && !rule.has_custom() && (!has_body_ || rule.body() == "*"))
      << method.full_name();
  http_method_ = absl::AsciiStrToUpper(chosen->name());
  pattern_ = google::api::HttpRule::GetReflection()->GetString(rule, chosen);
  const auto [path, verb] = SplitVerb(pattern_);
  segments_ = absl::StrSplit(path, '/');
  verb_ = verb;
  for (const std::string& segment : segments_) {
    const std::string_view field = FieldIn(segment);
    ABSL_CHECK(field.empty() || method.input_type()->FindFieldByName(field) != nullptr) << pattern_;
  }
}

bool Binding::IsInPath(std::string_view field) const {
  return std::ranges::find(segments_, field, FieldIn) != segments_.end();
}

std::optional<Form> Binding::Match(std::string_view path) const {
  const auto [resource, verb] = SplitVerb(path);
  if (verb != verb_) return std::nullopt;
  Form fields;
  auto expected = segments_.begin();
  for (const std::string_view segment : absl::StrSplit(resource, '/')) {
    if (expected == segments_.end()) return std::nullopt;
    const std::string_view field = FieldIn(*expected);
    if (field.empty() ? segment != *expected : segment.empty()) return std::nullopt;
    if (!field.empty()) fields.emplace_back(field, PercentDecode(segment));
    ++expected;
  }
  return expected == segments_.end() ? std::optional(std::move(fields)) : std::nullopt;
}

}  // namespace oncepay
