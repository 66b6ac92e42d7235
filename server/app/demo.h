#pragma once

#include "app/settings.h"
#include "postgres/pool.h"

namespace oncepay {

// Fills a new database with a month of sandbox payments for the user of `api_key`. It serves for
// that while, and leaves in `settings` the HTTP port that the open pages' URLs have.
absl::Status FillDemo(Settings& settings, Pool& pool, const std::string& api_key);

}  // namespace oncepay
