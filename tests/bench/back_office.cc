#include "bench/back_office.h"

#include <future>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/crypto.h"

namespace oncepay::test {
namespace {

// Rows as the server writes them, since two months of them cannot be made through it. Each payment
// is captured, and has a customer with four more, two metadata entries, two events and a line.
// Every fiftieth is refunded, and every thousandth disputed. A tenth as many again have failed.
constexpr std::string_view kFill = R"sql(
  INSERT INTO payments (created_at, updated_at, captured_at, amount, captured_amount, refunded_amount,
                        status, manual_capture, user_id, id, currency, description, metadata,
                        payment_method, customer, processor, processor_reference, reference, payer)
  SELECT time, time, time, 1000 + n % 5000, 1000 + n % 5000, CASE WHEN n % 50 = 0 THEN 100 ELSE 0 END,
         'SUCCEEDED', false, 'user-0', id, (ARRAY['USD', 'EUR', 'JPY'])[1 + n % 3], 'Order ' || n,
         jsonb_build_object('order', n::text, 'plan', 'gold'), 'pm_card_visa', 'cus_' || n % ($count / 5),
         'stripe', 'pi_' || n, 'order-' || n, 'member-' || n % ($count / 5)
  FROM generate_series(0, $count - 1) n,
       LATERAL (SELECT 'pay_' || lpad(to_hex(n), 32, '0') AS id,
                       timestamptz '2026-07-01Z' + interval '1488 hours' * (n::float8 / $count) AS time) made;
  ANALYZE payments;
  INSERT INTO events (created_at, sequence, user_id, payment_id, type, resource)
  SELECT created_at, 2 * substr(processor_reference, 4)::bigint + step, user_id, id,
         (ARRAY['payment.created', 'payment.succeeded'])[step],
         '\x0a24'::bytea || convert_to(id, 'UTF8') || '\x10e8071a03555344'::bytea
  FROM payments, generate_series(1, 2) step;
  INSERT INTO feed_heads VALUES (2 * $count, 'user-0');
  INSERT INTO refunds (created_at, updated_at, amount, status, user_id, id, payment_id, currency,
                       processor_reference, failure_code)
  SELECT created_at, created_at, 100, 'SUCCEEDED', user_id, 'ref' || substr(id, 4), id, currency, '', ''
  FROM payments WHERE refunded_amount > 0;
  INSERT INTO settlements
  SELECT created_at, amount, 30, amount - 30, amount, false, user_id, id, 'txn' || substr(id, 4), 'charge',
         currency, 'po_' || currency || to_char(created_at, 'MMDD'), processor_reference, processor
  FROM payments;
  INSERT INTO audit_entries
  SELECT created_at, user_id, 'aud' || substr(id, 4), 'key_1', '', 'refund.create', id, payment_id FROM refunds;
  INSERT INTO disputes (created_at, updated_at, amount, inquiry, user_id, id, payment_id, status, currency,
                        reason, processor_reference)
  SELECT created_at, created_at, amount, true, user_id, 'dis' || substr(id, 4), id, 'CLOSED', currency, 'general', ''
  FROM payments WHERE processor_reference LIKE '%000';
  INSERT INTO payments (created_at, updated_at, amount, captured_amount, refunded_amount, status, manual_capture,
                        user_id, id, currency, description, payment_method, customer, processor, failure_code)
  SELECT created_at, created_at, amount, 0, 0, 'FAILED', false, user_id, 'pay_f' || substr(id, 6), currency,
         '', '', '', processor, 'code_' || amount % 7
  FROM payments WHERE processor_reference LIKE '%3')sql";

double Milliseconds(const std::function<void()>& call) {
  const absl::Time start = absl::Now();
  call();
  return absl::ToDoubleMilliseconds(absl::Now() - start);
}

void Expect(bool holds) {
  if (!holds) throw std::runtime_error("a read of the back office gave the wrong answer");
}

void MeasureReads(const Api& api, int64_t payments, Figures& figures) {
  const auto id_of = [](int64_t n) {
    return absl::StrCat("pay_", std::string(16, '0'), absl::Hex(n, absl::kZeroPad16));
  };
  const auto finds = [&](const std::string& filter, int count) {
    Expect(api.List(filter)->payments_size() == count);
  };
  const std::vector<std::pair<std::string, std::function<void(int64_t)>>> reads = {
      {"Get", [&](int64_t n) { Expect(api.Get(id_of(n)).ok()); }},
      {"Search by customer",
       [&](int64_t n) { finds(absl::StrCat("customer: 'cus_", n % (payments / 5), "'"), 5); }},
      {"Search by metadata",
       [&](int64_t n) { finds(absl::StrCat("metadata { key: 'order' value: '", n, "' }"), 1); }},
      {"Search by processor id",
       [&](int64_t n) { finds(absl::StrCat("processor_reference: 'pi_", n, "'"), 1); }},
      {"History", [&](int64_t n) {
         Expect(api.Events("payment_id: '" + id_of(n) + "'")->events_size() == 2);
       }}};
  int64_t n = 0;
  for (int round = 0; round < 501; ++round) {
    for (const auto& [name, read] : reads) {
      n = (n + 1'299'709) % payments;
      figures.AddQuietly(name + " among many, ms", Milliseconds([&] { read(n); }));
    }
  }
  figures.Add("Search by metadata that all have, ms",
              Milliseconds([&] { finds("metadata { key: 'plan' value: 'gold' }", 50); }));
  // It reads every payment, so the server may give up.
  bool is_answered = false;
  figures.Add("Search by an amount that none has, ms",
              Milliseconds([&] { is_answered = api.List("min_amount: 9999").ok(); }));
  figures.Add("Whether that is answered", is_answered ? 1 : 0);
}

// The times of one create and one read, over and over until `work` ends, in order of size.
template <typename Result>
std::vector<double> TimesMeanwhile(const Api& api, const std::future<Result>& work) {
  std::vector<double> times;
  do {
    times.push_back(
        Milliseconds([&] { Expect(api.Get(api.Create(RandomHex(8))->payment().id()).ok()); }));
  } while (work.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready);
  std::ranges::sort(times);
  return times;
}

void MeasureConsole(const Rig& rig, const Server& server, Figures& figures) {
  if (std::getenv("ONCEPAY_DEBIAN_DIR") == nullptr) return;
  const Api other = rig.AsUser(server, 1);
  const auto note = [&](const std::string& when, const std::vector<double>& times) {
    figures.Add("Another's create and read " + when + ": median, ms", times[times.size() / 2]);
    figures.Add("Another's create and read " + when + ": p99, ms", times[times.size() * 99 / 100]);
  };
  note("alone", TimesMeanwhile(other, std::async([] { absl::SleepFor(absl::Seconds(5)); })));
  auto tour = std::async([&] {
    return RunProgram({absl::StrCat(std::getenv("ONCEPAY_NODE_DIR"), "/node"),
                       ONCEPAY_SOURCE_DIR "/tests/interop/browser/console_times.js", "timing"},
                      {absl::StrCat("ONCEPAY_DEBIAN_DIR=", std::getenv("ONCEPAY_DEBIAN_DIR")),
                       absl::StrCat("CONSOLE_LINK=http://127.0.0.1:", server.http_port(),
                                    "/console/#key=", absl::StripPrefix(rig.Bearer(), "Bearer "))});
  });
  note("beside the console", TimesMeanwhile(other, tour));
  const Ran ran = tour.get();
  if (ran.exit_code != 0) throw std::runtime_error(ran.err);
  for (const std::string_view line : absl::StrSplit(ran.out, '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, '\t');
    figures.AddQuietly("Console: " + parts.first + ", ms", std::stod(parts.second));
  }
}

}  // namespace

void MeasureBackOffice(Rig& rig, int64_t payments, Figures& figures) {
  std::cerr << "Storing " << payments << " payments of one user\n";
  rig.sql().Run(absl::StrReplaceAll(kFill, {{"$count", absl::StrCat(payments)}}));
  rig.sql().Run("VACUUM ANALYZE");
  rig.sql().Run("CHECKPOINT");
  const Server server = rig.StartOncepay();
  const Api api = rig.AsUser(server);
  MeasureReads(api, payments, figures);
  MeasureConsole(rig, server, figures);

  const Api other = rig.AsUser(server, 1);
  for (int round = 0; round < 5; ++round) {
    auto summary = std::async([&] {
      return Milliseconds([&] {
        // July.
        const pb::Summary july =
            *api.Totals("start_time { seconds: 1782864000 } end_time { seconds: 1785542400 }");
        int64_t fees = 0;
        for (const auto& total : july.totals()) fees += total.fee_amount();
        Expect(fees == payments / 2 * 30);
      });
    });
    const double slowest = TimesMeanwhile(other, summary).back();
    figures.Add("Summary of a month with half of them, ms", summary.get());
    figures.Add("Another's slowest create and read meanwhile, ms", slowest);
  }

  for (const auto& [name, period] :
       {std::pair("a day", "2026-07-01"), std::pair("a month", "2026-07")}) {
    Ran ran;
    const double taken = Milliseconds([&] {
      // The peak is read while it runs, for as long as there is a process to read it from.
      ran = RunProgram(
          {"bash", "-c",
           R"("$@" >/dev/null & while now=$(grep -s VmHWM /proc/$!/status); do peak=$now; sleep 0.05; done; wait $! && echo ${peak//[!0-9]})",
           "bash", Program("oncepay"), "--address", server.address(), "-H",
           "authorization: " + rig.Bearer(), "export", "payments", "--during", period});
    });
    Expect(ran.exit_code == 0);
    figures.Add(absl::StrCat("Export of ", name, ", s"), taken / 1000);
    figures.Add(absl::StrCat("Export of ", name, ": peak memory, MB"), std::stod(ran.out) / 1000);
  }
  rig.Empty();
}

}  // namespace oncepay::test
