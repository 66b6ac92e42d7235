#include "accounts/shared_rate.h"

#include "accounts/accounts_sql.h"
#include "base/crypto.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// In which a throttle climbs back.
constexpr absl::Duration kRecovery = absl::Seconds(30);

using Slowdowns = std::vector<Throttle::Slowdown>;

}  // namespace

// Every replica with a secrets key uses all added accounts, so one row with no name says that. Such
// an account has a row of its own only while it is slowed down.
Sweep ShareRates(AccountDirectory& accounts) {
  // Ages travel rather than times, so that the replicas' clocks do not matter.
  const auto exchange = [&accounts, id = RandomHex(8)](Session& session) -> absl::StatusOr<bool> {
    std::vector<AccountDirectory::Client> clients = accounts.clients();
    std::erase_if(clients, [](const auto& client) { return client->throttle() == nullptr; });
    if (clients.empty()) return false;
    const absl::Time now = absl::Now();
    std::map<std::string, Throttle::Slowdown> own;
    for (const AccountDirectory::Client& client : clients) {
      const Throttle::Slowdown slowdown = client->throttle()->own_slowdown();
      if (client != accounts.of_flags()) own[""];
      if (client == accounts.of_flags() || now - slowdown.at < kRecovery)
        own[client->name()] = slowdown;
    }
    std::map<std::string, Slowdowns> others;
    ABSL_RETURN_IF_ERROR(session.Run(
        accounts_sql::kShareRate,
        Params().Set("id", id).SetTable(
            "used", own, Column("account", [](const auto& entry) { return entry.first; }),
            Column(
                "slowed_ago",
                [&](const auto& entry) { return std::min(now - entry.second.at, absl::Hours(1)); }),
            Column(
                "slowed_to",
                [](const auto& entry) { return static_cast<int64_t>(entry.second.rate * 1000); })),
        [&](const Row& row) {
          others[row.String("account")].push_back(
              {static_cast<double>(row.Int("slowed_to")) / 1000,
               now - (row.Time("now") - row.Time("slowed_at"))});
        }));
    for (const AccountDirectory::Client& client : clients) {
      Slowdowns slowdowns = others[client->name()];
      if (client != accounts.of_flags())
        slowdowns.resize(std::max(slowdowns.size(), others[""].size()));
      client->throttle()->SetOthers(std::move(slowdowns));
      metrics::SetProcessorRate(client->name(), client->throttle()->Rate(now));
    }
    return false;
  };
  return {"share the processors' rates", absl::Seconds(1), exchange};
}

}  // namespace oncepay
