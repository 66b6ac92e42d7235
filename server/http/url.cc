#include "http/url.h"

#include <curl/curl.h>

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/address.h"

namespace oncepay {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

std::string Take(char* text) {
  const CurlText owner(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::optional<Url> Url::Parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (absl::StrContains(text, '\0') ||
      curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart name) {
    char* value = nullptr;
    curl_url_get(parsed.get(), name, &value, 0);
    return Take(value);
  };
  return Url{part(CURLUPART_SCHEME),
             absl::StrReplaceAll(part(CURLUPART_HOST), {{"[", ""}, {"]", ""}}),
             !(part(CURLUPART_USER) + part(CURLUPART_PASSWORD)).empty()};
}

bool IsProtectedUrl(const std::string& url) {
  const std::optional<Url> parsed = Url::Parse(url);
  return parsed &&
         (parsed->scheme == "https" ||
          (parsed->scheme == "http" && Address{absl::AsciiStrToLower(parsed->host)}.IsLoopback()));
}

std::string_view PathOf(std::string_view url) {
  return url.substr(std::min(url.find('/', sizeof "https:/"), url.size()));
}

std::string PercentDecode(std::string_view text) {
  if (!absl::StrContains(text, '%')) return std::string(text);
  int size = 0;
  const CurlText decoded(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

std::string EncodeForm(const Form& form) {
  const auto escape = [](std::string* out, const std::string& text) {
    *out += Take(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
  };
  return absl::StrJoin(form, "&", absl::PairFormatter(escape, "=", escape));
}

std::string AddToQuery(std::string_view url, const Form& more) {
  const std::string_view start = url.substr(0, url.find('#'));
  return absl::StrCat(start, absl::StrContains(start, '?') ? "&" : "?", EncodeForm(more),
                      url.substr(start.size()));
}

Form DecodeForm(std::string_view text) {
  Form form;
  for (const std::string_view entry : absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StrReplaceAll(entry, {{"+", " "}}), absl::MaxSplits('=', 1));
    form.emplace_back(PercentDecode(parts.first), PercentDecode(parts.second));
  }
  return form;
}

}  // namespace oncepay
