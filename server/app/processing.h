#pragma once

#include <future>
#include <optional>

#include "app/settings.h"
#include "http/page.h"
#include "postgres/readers.h"
#include "processor/looker.h"
#include "processor/shared_rate.h"
#include "processor/syncer.h"
#include "processor/worker.h"

namespace oncepay {

// Everything of a replica that talks to its processor. Without one, it does nothing.
class Processing {
 public:
  // `on_commit` is told whenever the processor's word may have changed a payment.
  Processing(const Settings& settings, Pool& pool, Readers& readers,
             const std::function<void()>& on_commit);

  // Empty if there is none.
  const std::string& name() const { return name_; }
  const std::vector<Page>& pages() const { return pages_; }
  // Call once.
  void SetPublicUrl(const std::string& url) { public_url_.set_value(url); }
  void WakeWorker() {
    if (worker_) worker_->Wake();
  }
  void WakeLooker() {
    if (looker_) looker_->Wake();
  }

 private:
  std::unique_ptr<Processor> NewAdapter(const Settings& settings, Pool& pool);

  std::string name_;
  std::vector<Page> pages_;
  std::promise<std::string> public_url_;
  std::optional<SharedRate> rate_;
  // It owns the adapter that the next two use.
  std::optional<Worker> worker_;
  std::optional<Looker> looker_;
  std::optional<Syncer> syncer_;
};

}  // namespace oncepay
