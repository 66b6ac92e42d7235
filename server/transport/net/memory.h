// What a caller costs depends on what it sends, and inside gRPC and OpenSSL nobody can count that.
// So a replica weighs itself, and gives things up in this order.
#pragma once

#include <cstddef>

namespace oncepay {

inline constexpr size_t kMemoryForStrangers = 140'000'000;
inline constexpr size_t kMemoryForIdleConnections = 180'000'000;
inline constexpr size_t kMemoryForGrpcBuffers = 190'000'000;

// Whether the process has more than `bytes` resident that it cannot give back. Thread-safe.
bool UsesMoreMemoryThan(size_t bytes);

}  // namespace oncepay
