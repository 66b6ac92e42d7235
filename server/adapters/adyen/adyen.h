#pragma once

#include "adapters/adapter.h"

namespace oncepay {

inline constexpr std::string_view kAdyenName = "adyen";

const Adapter& AdyenAdapter();

}  // namespace oncepay
