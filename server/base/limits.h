// Every fixed bound. docs/api.md and docs/configuration.md state them for users.

#pragma once

#include <cstddef>

#include "absl/time/time.h"

namespace oncepay::limits {

// Text, in Unicode characters.
inline constexpr size_t kKey = 255;
inline constexpr size_t kName = 255;  // User ids, references, processor tokens and resource ids.
inline constexpr size_t kDescription = 1000;
inline constexpr size_t kMetadataEntries = 50;
inline constexpr size_t kMetadataName = 40;
inline constexpr size_t kMetadataValue = 500;
inline constexpr size_t kFailureMessage = 500;
inline constexpr int kFallbacks = 3;
// Within the day for which processors keep a page open.
inline constexpr absl::Duration kLongestAction = absl::Hours(23);

inline constexpr int kDefaultPageSize = 50;
inline constexpr int kMaxPageSize = 1000;
// As JSON, a page can be six times as large.
inline constexpr size_t kPageBytes = size_t{1} << 20;
// Pages are fetched in parts, so that large resources never fill memory.
inline constexpr int64_t kRowsAtOnce = 64;
inline constexpr size_t kWatchBufferBytes = size_t{16} << 10;
inline constexpr int kRequestBytes = 4 << 20;
inline constexpr int kHeaderBytes = 32 << 10;

inline constexpr int kBatchItems = 1000;
// More than an item's answer adds to its request, and more than any refusal from the database.
inline constexpr size_t kResultBytes = 640;
inline constexpr size_t kResponseBytes = size_t{4} << 20;

// What a replica admits at once, from all users.
inline constexpr size_t kCalls = 2048;
inline constexpr size_t kCallBytes = size_t{12} << 20;
inline constexpr size_t kWaits = 2048;
// What a user may have in flight even when those are taken.
inline constexpr size_t kModestCalls = 16;
inline constexpr size_t kModestCallBytes = size_t{128} << 10;
// Calls that wait for the database to judge an API key which this replica has never accepted.
inline constexpr size_t kUnprovenCalls = 1024;
// gRPC's buffers, and its state for each call. Past this it resets streams by itself.
inline constexpr size_t kTransportBytes = size_t{100} << 20;
// Requests that are being read and answers that are being written, on both ports.
inline constexpr size_t kTransferBytes = size_t{32} << 20;
inline constexpr size_t kConnections = 1024;
// Calls whose headers have come, but not yet all of their request; and for how long.
inline constexpr size_t kArrivingCalls = 2304;
inline constexpr absl::Duration kLongestArrival = absl::Seconds(30);
// For reflection, which takes a thread for each stream.
inline constexpr int kReflectionThreads = 32;
// Enough for one user's calls and waits, and for refusing a few more.
inline constexpr int kStreamsOnAConnection = 2304;

// An HTTP connection carries one call at a time, so there are more of them.
inline constexpr size_t kHttpConnections = 4096;
inline constexpr size_t kAdminConnections = 64;
inline constexpr absl::Duration kLongestHttpIdle = absl::Minutes(11);
// In one JSON object or array; and in a whole body, where a full batch must fit.
inline constexpr size_t kJsonEntries = 2000;
inline constexpr size_t kJsonValues = 70'000;
inline constexpr size_t kJsonDepth = 16;

inline constexpr size_t kUrl = 2048;
inline constexpr size_t kEndpointsOfAUser = 16;

// What goes into one commit, and what may wait for the database.
inline constexpr size_t kBatchCalls = 1000;
// Of requests. A statement holds them eight times over, and libpq keeps its largest buffer.
inline constexpr size_t kBatchBytes = size_t{256} << 10;
// More than admission lets in, so that batches cannot take the room of a modest user's call.
inline constexpr size_t kQueuedWrites = 32768;
inline constexpr size_t kQueuedReads = 16384;

// How long after its arrival a call may wait for the database.
inline constexpr absl::Duration kDatabaseWait = absl::Milliseconds(4500);
// With less than this left, a call is refused: its statement would only be cut off.
inline constexpr absl::Duration kLeastDatabaseWait = absl::Milliseconds(500);
inline constexpr absl::Duration kLongestPaymentWait = absl::Minutes(1);
inline constexpr absl::Duration kFirstSentAhead = absl::Minutes(5);

}  // namespace oncepay::limits
