// What the engine commits, and what can become of it.

#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "base/call.h"
#include "idempotency/key.h"
#include "idempotency/key_record.h"

namespace oncepay {

// What a mutation's key holds once the commit is durable.
struct Committed {
  KeyRecord record;
  // False if another call had put it there.
  bool by_this_call = false;
};

// The mutation lost a race to a row that it could not yet see, and needs another round.
struct Again {};

// It was among those that met a lock or a fault, while others of its batch committed.
struct Blocked {};
// A status is final: a refusal, for which nothing was written, or UNAVAILABLE.
using Verdict = std::variant<Again, Blocked, absl::Status, Committed>;
using Verdicts = std::vector<Verdict>;

// One call that changes something. Each kind of call is a type derived from this.
struct Mutation {
  Mutation(Caller from, std::optional<Key> under)
      : caller(std::move(from)), key(std::move(under)) {}
  virtual ~Mutation() = default;

  // Answers the caller. Called once.
  virtual void Conclude(absl::StatusOr<Committed> outcome) = 0;
  // What it adds to a batch.
  virtual size_t bytes() const { return 0; }

  const Caller caller;
  const std::optional<Key> key;
};

}  // namespace oncepay
