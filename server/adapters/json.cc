#include "adapters/json.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/text.h"

namespace oncepay {

const Json& Member(const Json& json, const char* name) {
  static const Json none;
  return json.is_object() && json.contains(name) ? json[name] : none;
}

std::string Word(const Json& json, const char* name, std::string_view signs) {
  const auto* text = Member(json, name).get_ptr<const std::string*>();
  const bool plain =
      text != nullptr && text->size() <= limits::kName && std::ranges::all_of(*text, [&](char c) {
        return absl::ascii_isalnum(c) || absl::StrContains(signs, c);
      });
  return plain ? *text : "";
}

int64_t Signed(const Json& json, const char* name) {
  const Json& number = Member(json, name);
  return number.is_number_integer() ? number.get<int64_t>() : 0;
}

std::string Sentence(const Json& json) {
  std::string text(
      StartOf(json.is_string() ? json.get<std::string>() : "", limits::kFailureMessage));
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

std::string WebUrl(const Json& json) {
  const std::string url = json.is_string() ? json.get<std::string>() : "";
  const bool is_plain =
      url.size() <= 2 * limits::kUrl && std::ranges::all_of(url, absl::ascii_isgraph);
  return is_plain && (url.starts_with("https://") || url.starts_with("http://")) ? url : "";
}

}  // namespace oncepay
