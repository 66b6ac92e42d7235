#pragma once

#include <string>
#include <vector>

#include "webhooks/addresses.h"

namespace oncepay {

struct WebhookOptions {
  // New secrets derive from the first. With none, there are no webhooks.
  std::vector<std::string> signing_keys;
  std::vector<IpRange> allowed;
  // A PEM file to trust instead of the system's roots.
  std::string ca_file;
};

}  // namespace oncepay
