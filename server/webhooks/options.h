#pragma once

#include <string>
#include <vector>

#include "webhooks/addresses.h"

namespace oncepay {

struct WebhookOptions {
  // Empty: there are no webhooks.
  std::string signing_key;
  std::vector<IpRange> allowed;
  // A PEM file to trust instead of the system's roots.
  std::string ca_file;
};

}  // namespace oncepay
