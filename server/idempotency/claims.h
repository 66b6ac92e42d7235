// The two ways to commit a batch under its keys. They hold all the key logic: a method calls one of
// them, and writes only its own rows. No two mutations of a batch have the same key.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "idempotency/mutation.h"
#include "postgres/session.h"

namespace oncepay {

// A mutation's bid for its key.
struct Claim {
  const Mutation* mutation;
  // What the key is to hold, or else why the mutation is refused. A refusal counts only if the key
  // is free, since what it rests on may be the very effect of the call's first try.
  absl::StatusOr<KeyContent> content;
};

// Claims and writes in one statement, for a mutation whose answer is known beforehand. `statement`
// begins with {{idempotency/claim}}, writes the rows of each claim whose position is not in `lost`,
// and ends with {{idempotency/claim_result}}. `params` are those that it adds.
absl::StatusOr<Verdicts> ClaimAndWrite(Session& session, absl::Duration ttl,
                                       std::vector<Claim> claims, std::string_view statement,
                                       Params params);

// Gets the indexes of the mutations that hold their keys. Returns a result or a refusal for each,
// and writes nothing for a refused one.
using Results = std::vector<absl::StatusOr<Used>>;
using Apply = absl::FunctionRef<absl::StatusOr<Results>(std::span<const size_t> winners)>;

// In one transaction: claims, lets `apply` lock, decide and write, and drops the claims it refuses.
absl::StatusOr<Verdicts> ClaimThenApply(Session& session, absl::Duration ttl,
                                        const std::vector<const Mutation*>& batch, Apply apply);

}  // namespace oncepay
