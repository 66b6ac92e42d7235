#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace oncepay {

// The parts of an absolute URL, as libcurl would dial it.
struct Url {
  std::string scheme;
  // An IPv6 address has no brackets here, and an IPv4 address has its usual form.
  std::string host;
  bool has_credentials = false;

  static std::optional<Url> Parse(const std::string& text);
};

// Whether secrets and keys may travel to `url`: over HTTPS, or over HTTP on loopback.
bool IsProtectedUrl(const std::string& url);

// Such as "/pay" for https://shop.example/pay.
std::string_view PathOf(std::string_view url);

using Form = std::vector<std::pair<std::string, std::string>>;

std::string PercentDecode(std::string_view text);
std::string EncodeForm(const Form& form);
Form DecodeForm(std::string_view text);
// `url` with `more` at the end of its query.
std::string AddToQuery(std::string_view url, const Form& more);

}  // namespace oncepay
