#include "bench/rig.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace oncepay::test {
namespace {

// With its children, running or ended.
double CpuSeconds(std::string_view pid) {
  const std::string stat = ReadFile(absl::StrCat("/proc/", pid, "/stat"));
  if (stat.empty()) return 0;
  const Strings fields = absl::StrSplit(stat.substr(stat.rfind(')') + 2), ' ');
  double seconds = 0;
  for (size_t i = 11; i <= 14; ++i)
    seconds += std::stod(fields.at(i)) / static_cast<double>(sysconf(_SC_CLK_TCK));
  const std::string children = ReadFile(absl::StrCat("/proc/", pid, "/task/", pid, "/children"));
  for (const std::string_view child : absl::StrSplit(children, ' ', absl::SkipEmpty()))
    seconds += CpuSeconds(child);
  return seconds;
}

std::string CreateDatabase(const Postgres& postgres, const std::string& name) {
  Sql(postgres.url()).Run("CREATE DATABASE " + name);
  return postgres.url() + " dbname=" + name;
}

}  // namespace

Rig::Rig(const Postgres& postgres, const std::string& name, absl::Duration duration,
         const std::string& program)
    : Rig(CreateDatabase(postgres, name), postgres.pid(), duration, program) {}

Rig::Rig(const Schema& schema, absl::Duration duration)
    : Rig(schema.url(), 0, duration, "oncepayd") {}

Rig::Rig(std::string url, pid_t postgres, absl::Duration duration, std::string program)
    : postgres_(postgres),
      duration_(duration),
      url_(std::move(url)),
      program_(std::move(program)),
      sql_(url_) {
  const auto run = [&](const Strings& arguments) {
    const Ran ran = RunProgram(Strings{program_} + arguments, {"ONCEPAY_DATABASE_URL=" + url_});
    if (ran.exit_code != 0) throw std::runtime_error(ran.err);
    return std::string(absl::StripAsciiWhitespace(ran.out));
  };
  run(sql_.HasCitus() ? Strings{"migrate", "--citus"} : Strings{"migrate"});
  for (int i = 0; i < 100; ++i) {
    const std::string user = absl::StrCat("user-", i);
    users_.push_back({{"authorization", "Bearer " + run({"keys", "create", "--user", user})},
                      {"x-user-id", user}});
  }
}

Load Rig::NewLoad(const std::string& address) {
  return {.address = address,
          .users = users_,
          .first_number = ++loads_ * 1'000'000'000,
          .duration = duration_};
}

Rig::Result Rig::Measure(const Load& load, pid_t server, bool writes,
                         const std::function<LoadResult(const Load&)>& generate) {
  const auto rows = [&] {
    return std::array<int64_t, 3>{sql_.Count("payments"),
                                  sql_.Count("(SELECT type FROM events UNION ALL SELECT type FROM "
                                             "pending_events) e WHERE type = 'payment.created'"),
                                  sql_.Count("idempotency_keys WHERE expires_at > now() + '1h'")};
  };
  const auto spent = [&] {
    return std::array{CpuSeconds(absl::StrCat(server)) * 1e6,
                      CpuSeconds(absl::StrCat(postgres_)) * 1e6,
                      std::stod(sql_.Value("SELECT pg_current_wal_lsn() - '0/0'"))};
  };
  const auto rows_before = rows();
  const auto before = spent();
  Result result{generate(load)};
  const auto after = spent();
  if (!result.errors.empty())
    throw std::runtime_error("calls failed with " + result.errors.begin()->first);
  const auto rows_after = rows();
  for (size_t i = 0; i < rows_after.size(); ++i) {
    // A checkout has a second key.
    const int64_t each = !writes ? 0 : load.checkout && i == 2 ? 2 : 1;
    if (rows_after.at(i) - rows_before.at(i) != each * result.created)
      throw std::runtime_error("the rows do not match the answers");
  }
  const auto each = [&](size_t i) {
    return (after.at(i) - before.at(i)) / static_cast<double>(result.created + result.replayed);
  };
  result.server_microseconds = each(0);
  result.database_microseconds = each(1);
  result.wal_bytes = each(2);
  return result;
}

void Rig::Fill(const Server& server, int64_t payments) {
  for (int64_t left = payments; left > 0;) {
    Load load = NewLoad(server.address());
    load.batch = 500;
    load.in_flight = 4;
    load.payments = left;
    load.duration = absl::Hours(1);
    const LoadResult result = Generate(load);
    // Filling is not a measurement, but what fails at this size is worth knowing.
    for (const auto& [outcome, count] : result.errors)
      std::cerr << "While filling: " << count << " " << outcome << '\n';
    if (result.created == 0) throw std::runtime_error("the database could not be filled");
    left -= result.created;
  }
}

void Rig::Empty() {
  // It may lose a deadlock with a server's background work.
  Await("empty tables", [&] {
    return sql_
        .TryRun(
            "TRUNCATE idempotency_keys, payments, refunds, pending_events, events, feed_heads, "
            "webhook_endpoints, settlements, comparisons, " +
            std::string(program_ == "oncepayd" ? "jobs, attempts" : "operations"))
        .ok();
  });
  if (postgres_ != 0) sql_.Run("CHECKPOINT");
}

Api Rig::AsUser(const Server& server, int number) const {
  return Api(server.address()).With("authorization", Bearer(number));
}

}  // namespace oncepay::test
