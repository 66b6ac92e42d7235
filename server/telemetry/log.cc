#include "telemetry/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"
#include "base/timestamps.h"

namespace oncepay {
namespace {

std::atomic<Level> least_level = Level::kInfo;

spdlog::logger& Logger() {
  static const auto logger = [] {
    auto created = spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("oncepay");
    created->set_pattern("%v");
    return created;
  }();
  return *logger;
}

std::string_view NameOf(Level level) {
  switch (level) {
    case Level::kDebug:
      return "debug";
    case Level::kInfo:
      return "info";
    case Level::kWarning:
      return "warning";
    case Level::kError:
      return "error";
  }
  std::abort();
}

}  // namespace

void SetLogLevel(Level least) { least_level = least; }

bool IsLogged(Level level) { return level >= least_level; }

void Log(Level level, std::string_view message, LogFields fields) {
  if (!IsLogged(level)) return;
  nlohmann::ordered_json line = {
      {"time", ToRfc3339(absl::Now())}, {"level", NameOf(level)}, {"message", message}};
  for (const auto& [name, value] : fields) {
    if (!value.empty()) line[std::string(name)] = value;
  }
  Logger().info(
      line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace));
}

void LogIfFailed(std::string_view work, const absl::Status& status) {
  if (status.ok()) return;
  // The readiness probe reports an absent database once, rather than every task at every try.
  const bool expected = absl::IsUnavailable(status) || absl::IsAborted(status);
  Log(expected ? Level::kDebug : Level::kError, "background work failed",
      {{"work", work}, {"error", status.message()}});
}

}  // namespace oncepay
