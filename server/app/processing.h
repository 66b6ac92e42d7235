#pragma once

#include <optional>

#include "app/account_keeper.h"
#include "app/adapter.h"
#include "finance/reconciler.h"
#include "http/web_handler.h"
#include "postgres/readers.h"
#include "processor/expirer.h"
#include "processor/looker.h"
#include "processor/worker.h"

namespace oncepay {

// Everything of a replica that talks to its processor. Without one, it only times charges out.
class Processing {
 public:
  // `on_commit` is told whenever the processor's word may have changed a payment.
  Processing(const Settings& settings, Pool& pool, AccountKeeper& account, Readers& readers,
             const std::function<void()>& on_commit);

  // Empty if there is none.
  const std::string& name() const { return name_; }
  const std::vector<WebHandler>& pages() const { return pages_; }
  // Call once.
  void SetPublicUrl(const std::string& url) { maker_.SetPublicUrl(url); }
  void WakeWorker() {
    if (worker_) worker_->Wake();
  }
  void WakeLooker() {
    if (looker_) looker_->Wake();
  }

 private:
  std::string name_;
  std::vector<WebHandler> pages_;
  ChargeExpirer expirer_;
  AdapterMaker maker_;
  // It owns the adapter that the rest use.
  std::optional<Worker> worker_;
  std::optional<Looker> looker_;
  std::optional<Passes> sync_;
  std::optional<Reconciler> reconciler_;
  std::optional<Passes> reconciliation_;
};

}  // namespace oncepay
