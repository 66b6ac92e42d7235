#pragma once

#include "app/account_keeper.h"
#include "finance/reconciler.h"
#include "postgres/readers.h"
#include "processing/inbox_jobs.h"
#include "processing/operation_jobs.h"
#include "processing/poll_jobs.h"
#include "webhooks/delivery_jobs.h"

namespace oncepay {

// Gives the runner every job and sweep that the settings call for, and stops it in the end.
class Background {
 public:
  // `on_change` is told whenever the processor's word may have changed a payment.
  Background(const Settings& settings, Pool& pool, JobRunner& runner, AccountKeeper& keeper,
             Readers& readers, const std::optional<SigningKeys>& signing_keys,
             const std::function<void()>& on_change);
  ~Background() { Stop(); }

  // What processors and payers reach on the HTTP port.
  const std::vector<WebHandler>& web_handlers() const { return web_handlers_; }
  // Call once the replica listens.
  void Start(std::string public_url);
  void Stop();

 private:
  void AddAccountJobs(const Settings& settings, Pool& pool, const std::function<void()>& on_change);

  JobRunner& runner_;
  AccountKeeper& keeper_;
  std::vector<WebHandler> web_handlers_;
  std::optional<OperationJobs> operations_;
  std::optional<PollJobs> polls_;
  std::optional<InboxJobs> inbox_;
  std::optional<Reconciler> reconciler_;
  std::optional<SyncJobs> syncs_;
  std::optional<DeliveryJobs> deliveries_;
};

}  // namespace oncepay
