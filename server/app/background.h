#pragma once

#include "app/account_keeper.h"
#include "postgres/readers.h"
#include "processing/inbox_jobs.h"
#include "processing/method_jobs.h"
#include "processing/operation_jobs.h"
#include "processing/poll_jobs.h"
#include "processing/sync_jobs.h"
#include "webhooks/delivery_jobs.h"

namespace oncepay {

// Gives the runner every job and sweep that the settings call for, and stops it in the end.
class Background {
 public:
  Background(const Settings& settings, Pool& pool, const Processing& processing,
             AccountKeeper& keeper, Readers& readers,
             const std::optional<SigningKeys>& signing_keys);
  ~Background() { Stop(); }

  // What processors and payers reach on the HTTP port.
  const std::vector<WebHandler>& web_handlers() const { return web_handlers_; }
  // Call once the replica listens.
  void Start(std::string public_url);
  void Stop();

 private:
  const Processing& processing_;
  AccountKeeper& keeper_;
  const std::vector<WebHandler> web_handlers_;
  OperationJobs operations_{processing_};
  PollJobs polls_{processing_};
  InboxJobs inbox_{processing_};
  MethodJobs methods_{processing_};
  SyncJobs syncs_;
  std::optional<DeliveryJobs> deliveries_;
};

}  // namespace oncepay
