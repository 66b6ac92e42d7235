#pragma once

#include "absl/container/flat_hash_set.h"
#include "jobs/runner.h"
#include "webhooks/sender.h"

namespace oncepay {

// A job that delivers an endpoint's events until it has caught up. Its subject is the endpoint, and
// its account the id of the signing key.
inline constexpr std::string_view kDeliveryJob = "delivery";
// To be woken after a commit that may have written an event.
inline constexpr std::string_view kDeliveryPlanner = "plan deliveries";

struct DeliveryJob : Job {
  ~DeliveryJob() override {
    if (stream != nullptr) sender->Forget(*stream);
  }

  // Both are null if the endpoint is to be sent nothing.
  std::shared_ptr<Stream> stream;
  Sender* sender = nullptr;
  absl::Time since;
  // Read in one step's record, and sent in the next step. That commit waits for a synchronous
  // standby to have all that came before it, so no event is sent that a failover could take back.
  std::optional<pb::ListEventsResponse> read;
  // Of its last step. It grows while nothing happens.
  absl::Duration length;
  // Others wait, so it sends no more and gives up its place.
  bool turn_is_over = false;
};

// Each step sends for a moment. Its record saves the cursor, and reads the next events.
class DeliveryJobs final : public JobsOf<DeliveryJob> {
 public:
  DeliveryJobs(const WebhookOptions& options, const SigningKeys& keys, JobRunner& runner);

  // In place of an account, a job has the signing key that it needs.
  Places PlacesOf(const std::string& key_id) const override;
  // Adds a job for each endpoint that is behind.
  Sweep Planner() const;
  static Sweep LagMeter();
  // For JobRunner::Stop.
  void Abandon() { sender_.Close(); }

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  Task<absl::Status> Run(DeliveryJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;
  absl::Status ReadEvents(Session& session, DeliveryJob& job, bool is_short_of_memory);
  void Conclude(DeliveryJob& job);
  absl::Status Save(Session& session, const Batch& jobs);

  JobRunner& runner_;
  const std::vector<std::string> key_ids_;
  Sender sender_;
};

}  // namespace oncepay
