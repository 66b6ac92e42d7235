#pragma once

#include <deque>
#include <random>
#include <variant>

#include "faults/books.h"
#include "support/api.h"
#include "support/database.h"
#include "support/receiver.h"
#include "support/server.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {

// Three replicas, a primary with a synchronous standby, the processors' stand-ins, and ways to
// break them.
class Cluster {
 public:
  explicit Cluster(uint64_t seed);
  ~Cluster() { failover_.adyen.SendWebhooksTo({}, ""); }

  // Each replica over gRPC and over HTTP.
  std::vector<Api> Connect() const;
  std::vector<int> HttpPorts() const;
  Receiver& receiver() { return receiver_; }
  // Strikes with the next kind of fault, mends it, and returns its name. Every kind comes once
  // before any comes again.
  std::string_view Strike();
  // The one fault around which reads may show what is then lost.
  static constexpr std::string_view kLossyFailover =
      "standby away, commits cancelled, then failover";
  StripeFake& stripe() { return stripe_; }
  FailoverAccounts& failover_accounts() { return failover_; }
  // Pays everything out, and runs `oncepayd reconcile` over all of it. Returns each discrepancy, or
  // else how many lines are stored.
  std::variant<Strings, int> Reconcile();

 private:
  // Gives every user an endpoint, from the start of its feed, at the receiver.
  void Subscribe();
  void Linger();
  void KillServer();
  void CrashPrimary();
  void CutConnections();
  void StallConnections();
  void LoseDatabaseAnswers();
  void UpsetProcessor();
  void UpsetFailoverAccounts();
  void TakeProcessorAway();
  void StartWronglyKeyedReplica();
  void SlowDownStandby();
  void FailOver();
  void FailOverAfterLosingTheStandby();
  void ReplacePrimary();

  std::mt19937_64 random_;
  std::vector<size_t> deck_;
  Receiver receiver_;
  std::string url_;
  StripeFake stripe_;
  FailoverAccounts failover_;
  std::unique_ptr<Postgres> primary_ = std::make_unique<Postgres>();
  std::optional<TcpProxy> standby_link_{primary_->port()};
  std::unique_ptr<Postgres> standby_ =
      primary_->AddSynchronousStandby(FreePort(), standby_link_->port());
  std::deque<TcpProxy> links_;
  std::deque<Server> servers_;
};

}  // namespace oncepay::test
