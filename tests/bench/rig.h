#pragma once

#include <string>

#include "support/database.h"
#include "support/load.h"
#include "support/server.h"

namespace oncepay::test {

// A database with Oncepay's schema and 100 users, to put load on and to count afterwards.
class Rig {
 public:
  struct Result : LoadResult {
    // For each payment, with the warm-up.
    double server_microseconds = 0;
    double database_microseconds = 0;
    double wal_bytes = 0;
  };

  Rig(const Postgres& postgres, const std::string& name, absl::Duration duration,
      const std::string& program = "oncepayd");
  // In a schema of its own, which is distributed if the database has Citus.
  Rig(const Schema& schema, absl::Duration duration);

  const std::string& url() const { return url_; }
  Sql& sql() { return sql_; }
  Server StartOncepay(const Strings& flags = {}) const {
    return Server(url_, Strings{"--auth=api-key"} + flags, {}, program_);
  }
  // With keys that have not been used.
  Load NewLoad(const std::string& address);
  // Throws if a call fails, or unless each table grew by the number of payments created.
  Result Measure(
      const Load& load, pid_t server, bool writes = true,
      const std::function<LoadResult(const Load&)>& generate = [](const Load& given) {
        return Generate(given);
      });
  void Fill(const Server& server, int64_t payments);
  void Empty();
  Api AsUser(const Server& server, int number = 0) const;
  const std::string& Bearer(int number = 0) const {
    return users_.at(number).find("authorization")->second;
  }

 private:
  Rig(std::string url, pid_t postgres, absl::Duration duration, std::string program);

  // 0 for a database that is not ours to watch.
  const pid_t postgres_;
  const absl::Duration duration_;
  const std::string url_;
  const std::string program_;
  Sql sql_;
  std::vector<Metadata> users_;
  int64_t loads_ = 0;
};

}  // namespace oncepay::test
