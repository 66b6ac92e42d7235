#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <thread>

#include "base/periodic.h"
#include "postgres/pool.h"
#include "webhooks/courier.h"
#include "webhooks/signing_keys.h"
#include "webhooks/window.h"

namespace oncepay {

// Delivers events to endpoints, on two threads however many there are. One goes to the database in
// rounds: it leases endpoints that have events, fills their windows, and records how far each has
// come. The other sends what the windows offer.
class Sender {
 public:
  Sender(Pool& pool, const WebhookOptions& options, SigningKeys keys);
  // Gives its endpoints back, for another replica to go on at once.
  ~Sender();

  // For a commit that may have written an event.
  void Wake() { rounds_.Wake(); }

 private:
  // An endpoint that this replica has leased, or is about to. The mutex guards all that changes.
  struct Held {
    explicit Held(Endpoint found)
        : endpoint(std::move(found)), window(endpoint), lease(endpoint.lease) {}

    const Endpoint endpoint;
    Window window;
    int64_t lease;
    const absl::Time since = absl::Now();
    absl::Time may_send_until = absl::InfinitePast();
  };
  struct Turn;

  absl::Status Round(Session& session);
  absl::StatusOr<std::vector<Turn>> BeginTurns(Session& session);
  void Conclude(Turn& turn, bool is_stopping);
  absl::Status Record(Session& session, std::span<Turn> turns);
  void Send();

  Pool& pool_;
  const SigningKeys keys_;
  absl::Mutex mutex_;
  std::map<std::string, std::shared_ptr<Held>> held_ ABSL_GUARDED_BY(mutex_);
  Courier courier_;
  std::jthread sending_;
  Periodic rounds_;
  Periodic lag_monitor_;
};

}  // namespace oncepay
