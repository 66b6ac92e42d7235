// One JSON object a line on standard error. Never pass a key, a secret or a request's text.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace oncepay {

enum class Level : uint8_t { kDebug, kInfo, kWarning, kError };

using LogFields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void SetLogLevel(Level least);
bool IsLogged(Level level);

// Never blocks: if standard error is slower than the log, the oldest of 8,192 lines are dropped.
// Empty fields are left out. Above the debug level, lines with one message and one `reason` are
// held to 50 at once and 5 a second; the next says how many were left out. Returns whether it was
// logged.
bool Log(Level level, std::string_view message, LogFields fields = {});

// For background work that nobody waits for, and that will be tried again.
void LogIfFailed(std::string_view work, const absl::Status& status);

}  // namespace oncepay
