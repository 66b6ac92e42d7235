// Which addresses a user's URL may make this server dial.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "http/client.h"

namespace oncepay {

std::optional<Ip> ParseIp(const std::string& text);

struct IpRange {
  Ip first;
  int bits;

  // Reads `10.0.0.0/8`, `fd00::/8`, or one address.
  static std::optional<IpRange> Parse(const std::string& text);
  bool Contains(const Ip& address) const;
};

// Any public address over HTTPS, and an `allowed` one over either scheme.
bool MayDial(const Ip& address, bool is_https, const std::vector<IpRange>& allowed);

}  // namespace oncepay
