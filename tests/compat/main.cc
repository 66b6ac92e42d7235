// A real upgrade: load on an earlier release, stop, migrate, start, audit. One of its replicas is
// left running throughout, and callers go on trying it.

#include <atomic>
#include <iostream>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/api.h"
#include "support/database.h"
#include "support/server.h"

namespace oncepay::test {
namespace {

constexpr int kCallers = 16;
constexpr size_t kLeftRunning = 2;

void Require(bool holds, std::string_view rule) {
  if (!holds) throw std::runtime_error(absl::StrCat("VIOLATED: ", rule));
}

// One caller, who is one user: holds, captures and refunds, each retried until it is answered.
class Shop {
 public:
  Shop(const std::deque<Server>& servers, int number) : user_(absl::StrCat("shop-", number)) {
    for (const Server& server : servers)
      replicas_.push_back(Api(server.address()).As(user_).Within(absl::Seconds(5)));
  }

  void Sell(const std::atomic<bool>& is_migrated) {
    const std::string key = absl::StrCat(sold_++);
    const auto settle = [&](const std::string& id) {
      Await("a payment to settle", [&] {
        const auto got = Next().Wait(id);
        return got.ok() && got->status() != pb::PAYMENT_STATUS_PROCESSING;
      });
    };
    const std::string request = absl::StrCat(
        "amount: 1000 currency: 'EUR' payment_method: 'pm_sandbox_ok' capture_method: 2 customer: "
        "'",
        user_, "-", key, "'");
    const std::string id =
        Persist(is_migrated, [=](const Api& api) { return api.Create(key, request); })
            .payment()
            .id();
    settle(id);
    Persist(is_migrated, [=](const Api& api) { return api.Capture(key, id, 900); });
    settle(id);
    Persist(is_migrated, [=](const Api& api) { return api.Refund(key, id, 100); });
  }

  void Audit() const {
    const Api& api = replicas_.front();
    for (const auto& replays : replays_) Require(replays(api), "every answer replays as it was");
    int64_t events = 0;
    Await("the feed", [&] {
      const auto page = *api.Events(absl::StrCat("page_size: 1000 after_sequence: ", events));
      for (const pb::Event& event : page.events()) Require(event.sequence() == ++events, "no gap");
      return events >= sold_ * 6;
    });
    Require(api.Events()->last_sequence() == sold_ * 6, "each change has one event");
    const pb::Summary::Total total = api.Totals()->totals(0);
    Require(total.captured_amount() == sold_ * 900 && total.refunded_amount() == sold_ * 100,
            "each key has one effect");
    for (int64_t i = 0; i < sold_; i += 7) {
      Require(
          api.As("stranger")
                  .Pay("pm_sandbox_ok", absl::StrCat("amount: 1 customer: '", user_, "-", i, "'"))
                  .failure_code() == "customer_not_allowed",
          "a customer stays its user's");
    }
  }

  size_t answers() const { return replays_.size(); }
  absl::Duration longest_wait() const { return longest_wait_; }

 private:
  const Api& Next() { return replicas_[++turn_ % replicas_.size()]; }

  template <typename Send, typename Response = decltype(std::invoke_result_t<Send, Api>::response)>
  Response Persist(const std::atomic<bool>& is_migrated, const Send& send) {
    const absl::Time start = absl::Now();
    Response first;
    Await("an answer", [&] {
      const bool was_migrated = is_migrated;
      const auto got = send(Next());
      // Release 0.1.0 can only say that its statement has failed.
      Require(got.ok() || got.status.error_code() == grpc::UNAVAILABLE ||
                  got.status.error_code() == grpc::INTERNAL ||
                  got.status.error_code() == grpc::CANCELLED ||
                  got.status.error_code() == grpc::DEADLINE_EXCEEDED,
              "every error may be retried: " + got.outcome());
      Require(got.outcome() != "OK" || !was_migrated || turn_ % replicas_.size() != kLeftRunning,
              "the old replica changes nothing after the migration");
      first = got.response;
      return got.ok();
    });
    longest_wait_ = std::max(longest_wait_, absl::Now() - start);
    first.set_replayed(true);
    replays_.emplace_back([send, first](const Api& api) {
      return send(api)->SerializeAsString() == first.SerializeAsString();
    });
    return first;
  }

  const std::string user_;
  std::vector<Api> replicas_;
  size_t turn_ = 0;
  int64_t sold_ = 0;
  std::vector<std::function<bool(const Api&)>> replays_;
  absl::Duration longest_wait_;
};

// Succeeded payments, each with a customer of its own and two events.
void Fill(const Postgres& postgres, int payments) {
  Sql(postgres.url())
      .Run(absl::StrCat(
          "INSERT INTO payments (created_at, updated_at, amount, captured_amount, status, "
          "manual_capture, user_id, id, currency, "
          "description, payment_method, customer, processor, processor_reference) "
          "SELECT now() - interval '1 day', now() - interval '1 day', 1, 1, 'SUCCEEDED', false, "
          "'earlier', 'pay_' || md5(n::text), 'EUR', '', 'pm_sandbox_ok', "
          "'cus_' || n, 'sandbox', 'sandbox_' || n FROM generate_series(1, ",
          payments,
          ") n; INSERT INTO events (created_at, sequence, user_id, type, resource) SELECT "
          "created_at, "
          "row_number() OVER (), user_id, type, '\\x0a24'::bytea || convert_to(id, 'UTF8') FROM "
          "payments, "
          "unnest('{payment.created,payment.succeeded}'::text[]) AS type; ANALYZE payments, "
          "events"));
}

void Run(const std::string& old_release, int payments) {
  const Postgres postgres;
  std::deque<Server> servers;
  std::deque<Shop> shops;
  for (int i = 0; i < 3; ++i)
    servers.emplace_back(postgres.url(), Strings{"--processor-timeout=2s"}, Strings{}, old_release);
  for (int i = 0; i < kCallers; ++i) shops.emplace_back(servers, i);
  Fill(postgres, payments);

  std::atomic<bool> is_migrated = false;
  std::atomic<int> sold = 0;
  const auto await_sales = [&] {
    const int due = sold + 300;
    Await("sales", [&] { return sold > due; });
  };
  {
    std::vector<std::jthread> callers;
    callers.reserve(shops.size());
    for (Shop& shop : shops) {
      callers.emplace_back([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++sold) shop.Sell(is_migrated);
      });
    }
    await_sales();
    for (size_t i = 0; i < kLeftRunning; ++i)
      Require(servers[i].Terminate() == 0, "a replica stops cleanly");
    const Ran migrated = RunProgram({"oncepayd", "migrate", "--database-url", postgres.url()});
    Require(migrated.exit_code == 0, migrated.err);
    is_migrated = true;
    for (size_t i = 0; i < kLeftRunning; ++i) {
      servers[i].SetProgram("oncepayd");
      servers[i].Start();
    }
    await_sales();
  }

  size_t answers = 0;
  absl::Duration pause;
  for (const Shop& shop : shops) {
    shop.Audit();
    answers += shop.answers();
    pause = std::max(pause, shop.longest_wait());
  }
  std::cout << "Replayed " << answers << " answers, beside " << payments
            << " earlier payments. The longest that a call took, with its retries, was "
            << absl::Trunc(pause, absl::Milliseconds(10)) << ".\nNo violation.\n";
}

}  // namespace
}  // namespace oncepay::test

int main(int argc, char** argv) try {
  absl::InitializeLog();
  CLI::App app("Upgrades from an earlier release under load, then audits it.", "scripts/compat");
  std::string old_release;
  int payments = 10'000;
  app.add_option("--upgrade-from", old_release, "Its oncepayd")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--payments", payments, "How many the database holds at first")
      ->capture_default_str()
      ->check(CLI::Range(0, 10'000'000));
  CLI11_PARSE(app, argc, argv);
  oncepay::test::Run(old_release, payments);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
