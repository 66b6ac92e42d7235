#pragma once

#include "accounts/directory.h"

namespace oncepay {

// What every job, sweep and page needs that takes in a processor's word.
struct Processing {
  AccountDirectory& accounts;
  JobRunner& jobs;
  // Is told whenever such a word may have changed a payment.
  std::function<void()> on_change = [] {};
};

// A job that needs its account's credentials.
struct AccountJob : Job {
  // Null if this replica has just lost them.
  AccountDirectory::Client client;
};

}  // namespace oncepay
