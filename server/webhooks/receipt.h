#pragma once

#include <string>

#include "absl/time/time.h"

namespace oncepay {

// What came of one attempt to deliver.
struct Receipt {
  // 0 if there was no answer.
  int status = 0;
  // Fit to show the endpoint's owner. Empty after a 2xx.
  std::string error;
  absl::Duration retry_after;
};

}  // namespace oncepay
