#pragma once

#include <string>

#include "oncepay/client.h"

namespace oncepay::cli {

struct ImportOptions {
  std::string path;
  std::string currency;
  // A file to write each row's result to.
  std::string results;
  bool wait = false;
  bool dry_run = false;
  bool json = false;
  bool off_session = false;
  std::string account;
};

// Creates each good row's payment, and reports each bad row. Safe to interrupt and to run again.
absl::Status Import(const Client& client, const ImportOptions& options);

}  // namespace oncepay::cli
