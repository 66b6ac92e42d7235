#pragma once

#include "adapters/adapter.h"

namespace oncepay {

inline constexpr std::string_view kStripeName = "stripe";

const Adapter& StripeAdapter();

}  // namespace oncepay
