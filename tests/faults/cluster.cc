#include "faults/cluster.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "faults/history.h"
#include "support/accounts.h"

namespace oncepay::test {

Cluster::Cluster(uint64_t seed) : random_(seed) {
  url_ = Postgres::UrlFor(
      {links_.emplace_back(primary_->port()).port(), links_.emplace_back(standby_->port()).port()});
  const Strings flags = stripe_.Flags() + kWithSecretsKey +
                        Strings{"--failover-after=1s",
                                "--charge-timeout=40s",
                                "--background-charge-timeout=40s",
                                "--processor-timeout=2s",
                                "--action-timeout=1s",
                                "--processor-sync-interval=15s",
                                "--stripe-webhook-secret",
                                std::string(StripeFake::kWebhookSecret)};
  for (int i = 0; i < 3; ++i) servers_.emplace_back(url_, flags, kWebhooksToLoopback);
  AddAccount(url_, "second", failover_.stripe.Flags(StripeFake::kOtherAccountsKey));
  AddAccount(url_, "nl", failover_.adyen.Flags());
  for (const Server& server : servers_) AwaitAccount(Api(server.address()), "nl");
  failover_.adyen.SendWebhooksTo(HttpPorts(), "/processors/adyen/nl/events", /*senders=*/8);
  Subscribe();
}

void Cluster::Subscribe() {
  receiver_.AnswerWith([](const pb::Event&) {
    thread_local std::mt19937 luck(std::random_device{}());
    const auto draw = luck() % 300;
    // No final answer follows, and the connection is closed a second later.
    if (draw == 0) return HttpServer::Response{103};
    if (draw < 6) absl::SleepFor(absl::Milliseconds(200));
    return HttpServer::Response{draw < 4 ? 500 : 204};
  });
  for (int user = 0; user < kUsers; ++user) {
    Await("an endpoint", [&] {
      return Api(servers_[1].address())
          .As(UserName(user))
          .Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
                "after_sequence: 0 url: '" + receiver_.url() + "'", "K")
          .ok();
    });
  }
}

std::vector<Api> Cluster::Connect() const {
  std::vector<Api> replicas;
  for (const Server& server : servers_) {
    replicas.push_back(Api(server.address()).OverHttp(server.http_port()));
    replicas.emplace_back(server.address());
  }
  return replicas;
}

std::vector<int> Cluster::HttpPorts() const {
  std::vector<int> ports;
  ports.reserve(servers_.size());
  for (const Server& server : servers_) ports.push_back(server.http_port());
  return ports;
}

std::variant<Strings, int> Cluster::Reconcile() {
  size_t booked = 0;
  stripe_.Edit([&](StripeBook& book) {
    book.balance.PayOut();
    booked = book.balance.lines.size();
  });
  failover_.adyen.Edit([&](AdyenBook& book) {
    const std::string& report = book.reports.at(book.CloseBatch());
    booked += std::ranges::count(report, '\n') - 1;
  });
  failover_.adyen.AwaitDelivered();
  const Ran ran =
      RunProgram(Strings{"oncepayd", "reconcile", "--from=2020-01", "--database-url", url_} +
                 stripe_.Flags() + kWithSecretsKey);
  if (ran.exit_code != 0 || absl::StrContains(ran.err, "Yet to be paid out")) {
    Strings lines = absl::StrSplit(ran.out + ran.err, '\n', absl::SkipEmpty());
    if (!ran.out.empty()) lines.erase(lines.begin());
    return lines;
  }
  const int stored = Sql(primary_->url()).Count("settlements WHERE payout <> ''");
  if (std::cmp_equal(stored, booked)) return stored;
  return Strings{absl::StrCat(stored, " lines are stored with their payout, of ", booked)};
}

std::string_view Cluster::Strike() {
  static constexpr std::array<std::pair<std::string_view, void (Cluster::*)()>, 12> kFaults = {
      {{"kill -9 of a server", &Cluster::KillServer},
       {"immediate stop of PostgreSQL", &Cluster::CrashPrimary},
       {"cut connections", &Cluster::CutConnections},
       {"stalled connections", &Cluster::StallConnections},
       {"lost database answers", &Cluster::LoseDatabaseAnswers},
       {"lost and failed processor answers", &Cluster::UpsetProcessor},
       {"lost and failed answers at the accounts with fallbacks", &Cluster::UpsetFailoverAccounts},
       {"a whole processor down or hanging", &Cluster::TakeProcessorAway},
       {"a replica with another account's key", &Cluster::StartWronglyKeyedReplica},
       {"a standby 80 ms away", &Cluster::SlowDownStandby},
       {"failover", &Cluster::FailOver},
       {kLossyFailover, &Cluster::FailOverAfterLosingTheStandby}}};
  if (deck_.empty()) {
    deck_.resize(kFaults.size());
    std::iota(deck_.begin(), deck_.end(), 0);
    std::ranges::shuffle(deck_, random_);
  }
  const auto [name, strike] = kFaults.at(deck_.back());
  deck_.pop_back();
  (this->*strike)();
  return name;
}

// How long a fault lasts.
void Cluster::Linger() { absl::SleepFor(absl::Milliseconds(random_() % 1000)); }

void Cluster::KillServer() {
  Server& server = servers_[random_() % servers_.size()];
  server.Kill();
  Linger();
  // A server refuses to start while the database is still recovering from the fault before.
  Await("a server to start", [&] {
    try {
      server.Start();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

void Cluster::CrashPrimary() {
  primary_->Crash();
  Linger();
  primary_->Start();
  primary_->AwaitSynchronousStandby();
}

void Cluster::CutConnections() {
  for (TcpProxy& link : links_) link.Cut();
}

void Cluster::StallConnections() {
  for (TcpProxy& link : links_) link.Stall(true);
  // Sometimes past the server's patience.
  absl::SleepFor(absl::Milliseconds(random_() % 6000));
  for (TcpProxy& link : links_) link.Stall(false);
}

void Cluster::LoseDatabaseAnswers() {
  for (TcpProxy& link : links_) link.HoldAnswers(true);
  Linger();
  CutConnections();
  for (TcpProxy& link : links_) link.HoldAnswers(false);
}

void Cluster::UpsetProcessor() {
  using Fault = StripeFake::Fault;
  for (const Fault fault : {Fault::kLoseAnswer, Fault::kFailAfterActing, Fault::kConflict,
                            Fault::kRateLimit, Fault::kBadGateway})
    stripe_.Inject("", fault, 20);
  for (const char* action : {"confirm", "capture", "cancel", "refund"})
    stripe_.Inject(action, Fault::kLoseAnswerAndForgetKey, 5);
  stripe_.Inject("confirm", Fault::kFailBeforeActing, 5);
}

void Cluster::UpsetFailoverAccounts() {
  using Fault = AdyenFake::Fault;
  for (const char* action : {"payments", "captures", "cancels", "refunds"}) {
    for (const Fault fault : {Fault::kLoseAnswer, Fault::kLoseRequest, Fault::kKeyStoreDown,
                              Fault::kInFlight, Fault::kFailAfterActing})
      failover_.adyen.Inject(action, fault, 2);
  }
  failover_.adyen.Inject("payments", Fault::kFailBeforeActing, 5);
  failover_.adyen.Inject("payments", Fault::kHoldRequest, 5);
  for (const char* action : {"confirm", "capture", "cancel"}) {
    failover_.stripe.Inject(action, StripeFake::Fault::kLoseAnswerAndForgetKey, 5);
    failover_.stripe.Inject(action, StripeFake::Fault::kFailAfterActing, 5);
  }
  absl::SleepFor(absl::Seconds(3));
  failover_.adyen.ClearFaults();
  failover_.adyen.Release();
}

// Each in turn, so that both are fallen back on.
void Cluster::TakeProcessorAway() {
  const bool hangs = random_() % 2 == 0;
  const auto away = [&] { absl::SleepFor(absl::Milliseconds(2000 + (random_() % 2000))); };
  failover_.adyen.SetHanging(hangs);
  failover_.adyen.SetDown(!hangs);
  away();
  failover_.adyen.SetHanging(false);
  failover_.adyen.SetDown(false);
  failover_.stripe.SetLatency(hangs ? absl::ZeroDuration() : absl::Seconds(3));
  failover_.stripe.SetDown(hangs);
  away();
  failover_.stripe.SetLatency(absl::ZeroDuration());
  failover_.stripe.SetDown(false);
}

// It runs for some seconds, since Stripe does not say at first whose key it has.
void Cluster::StartWronglyKeyedReplica() {
  stripe_.Inject("get_account", StripeFake::Fault::kBadGateway, 4);
  Await("the wrong key to be refused", [&] {
    return absl::StrContains(
        RunProgram(Strings{"oncepayd", "serve", "--listen=127.0.0.1:0", "--database-url", url_} +
                   stripe_.Flags(StripeFake::kOtherAccountsKey))
            .err,
        "oncepayd: the stripe key, which is acct_other's, does not fit");
  });
}

void Cluster::SlowDownStandby() {
  standby_link_->Delay(absl::Milliseconds(80));
  absl::SleepFor(absl::Milliseconds(2000 + (random_() % 2000)));
  standby_link_->Delay(absl::ZeroDuration());
}

void Cluster::FailOver() {
  primary_->Crash();
  ReplacePrimary();
}

// The primary then shows commits that the standby never gets.
void Cluster::FailOverAfterLosingTheStandby() {
  standby_->Crash();
  Sql sql(primary_->url());
  for (int i = 0; i < 20; ++i) {
    absl::SleepFor(absl::Milliseconds(100));
    sql.Run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  }
  primary_->Crash();
  standby_->Start();
  ReplacePrimary();
}

void Cluster::ReplacePrimary() {
  const int freed_port = primary_->port();
  primary_ = std::move(standby_);
  primary_->Promote();
  standby_ =
      primary_->AddSynchronousStandby(freed_port, standby_link_.emplace(primary_->port()).port());
}

}  // namespace oncepay::test
