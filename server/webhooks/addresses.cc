#include "webhooks/addresses.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace oncepay {
namespace {

bool IsIn(const std::vector<IpRange>& ranges, const Ip& address) {
  return std::ranges::any_of(ranges, [&](const IpRange& range) { return range.Contains(address); });
}

std::vector<IpRange> Ranges(std::initializer_list<const char*> texts) {
  std::vector<IpRange> ranges;
  for (const char* text : texts) ranges.push_back(IpRange::Parse(text).value());
  return ranges;
}

bool IsPublic(Ip address) {
  static const auto translated = Ranges({"64:ff9b::/96"});
  static const auto unicast = Ranges({"0.0.0.0/0", "2000::/3"});
  // IANA's special-purpose ranges, tunnels that can lead to them, and Azure's host address.
  static const auto special =
      Ranges({"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16",
              "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24",
              "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
              "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"});
  // NAT64 leads to the IPv4 address in the last four bytes.
  if (IsIn(translated, address)) std::copy_n(unicast.front().first.begin(), 12, address.begin());
  return IsIn(unicast, address) && !IsIn(special, address);
}

}  // namespace

std::optional<Ip> ParseIp(const std::string& text) {
  const std::string ipv6 = absl::StrContains(text, ':') ? text : "::ffff:" + text;
  Ip address;
  if ((ipv6 != text && !absl::StrContains(text, '.')) ||
      inet_pton(AF_INET6, ipv6.c_str(), address.data()) != 1)
    return std::nullopt;
  return address;
}

std::optional<IpRange> IpRange::Parse(const std::string& text) {
  const size_t slash = text.find('/');
  const std::optional<Ip> first = ParseIp(text.substr(0, slash));
  const int width = absl::StrContains(text, ':') ? 128 : 32;
  int bits = width;
  if (!first || (slash != std::string::npos && !absl::SimpleAtoi(text.substr(slash + 1), &bits)) ||
      bits < 0 || bits > width)
    return std::nullopt;
  return IpRange{*first, bits + 128 - width};
}

bool IpRange::Contains(const Ip& address) const {
  for (int bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ first[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool MayDial(const Ip& address, bool is_https, const std::vector<IpRange>& allowed) {
  return IsIn(allowed, address) || (is_https && IsPublic(address));
}

}  // namespace oncepay
