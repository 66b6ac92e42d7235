#include "telemetry/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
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

// How many such lines were left out before this one; nothing if this one is left out too.
std::optional<int64_t> Admit(std::string_view message, LogFields fields) {
  constexpr absl::Duration kSpacing = absl::Milliseconds(200);
  constexpr int kBurst = 50;
  struct Allowance {
    absl::Time used_until;
    int64_t left_out = 0;
  };
  static absl::Mutex mutex(absl::kConstInit);
  // Messages and reasons all come from the code, which bounds this.
  static auto& allowances = *new absl::flat_hash_map<std::string, Allowance>;
  const auto* reason = std::ranges::find(fields, "reason", &LogFields::value_type::first);
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex);
  Allowance& allowance =
      allowances[absl::StrCat(message, reason != fields.end() ? reason->second : "")];
  const absl::Time next = std::max(allowance.used_until, now) + kSpacing;
  if (next > now + kSpacing * kBurst) {
    ++allowance.left_out;
    return std::nullopt;
  }
  allowance.used_until = next;
  return std::exchange(allowance.left_out, 0);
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

bool Log(Level level, std::string_view message, LogFields fields) {
  if (!IsLogged(level)) return false;
  const std::optional<int64_t> left_out = IsLogged(Level::kDebug) ? 0 : Admit(message, fields);
  if (!left_out) return false;
  nlohmann::ordered_json line = {
      {"time", ToRfc3339(absl::Now())}, {"level", NameOf(level)}, {"message", message}};
  for (const auto& [name, value] : fields) {
    if (!value.empty()) line[std::string(name)] = value;
  }
  if (*left_out > 0) line["similar_lines_left_out"] = *left_out;
  Logger().info(
      line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace));
  return true;
}

void LogIfFailed(std::string_view work, const absl::Status& status) {
  if (status.ok()) return;
  // The readiness probe reports an absent database once, rather than every task at every try.
  const bool expected = absl::IsUnavailable(status) || absl::IsAborted(status);
  Log(expected ? Level::kDebug : Level::kError, "background work failed",
      {{"work", work}, {"error", status.message()}});
}

}  // namespace oncepay
